; Read after c.scm.
(namespace_definition name: (_)? @name body: (_) @body) @namespace
(class_specifier name: (_) @name body: (_) @body) @class
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(template_declaration) @wrapper
(lambda_expression) @closure
(friend_declaration) @closure

(type_definition type: [(qualified_identifier) (template_type)] @type declarator: (_) @declarator) @alias
(alias_declaration name: (_) @name type: (_) @type) @alias
(namespace_alias_definition name: (_) @name "=" (_) @type) @alias
(using_declaration "namespace"? @all (_) @type) @alias

(optional_parameter_declaration type: (_) @type declarator: (_) @declarator) @parameter
(for_range_loop type: (_) @type declarator: (_) @declarator right: (_) @items @value) @variable

(new_expression type: (_) @call arguments: (_)? @arguments)
(field_initializer . (_) @call (argument_list) @arguments)

(raw_string_literal) @string
