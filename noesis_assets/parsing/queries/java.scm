(package_declaration [(identifier) (scoped_identifier)] @name) @namespace
(method_declaration type: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(record_declaration name: (_) @name body: (_) @body) @class
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
(lambda_expression) @closure

(import_declaration (scoped_identifier) @module (asterisk)? @all) @import

(formal_parameter type: (_) @type name: (_) @name) @parameter
(lambda_expression parameters: (identifier) @name @parameter)
(inferred_parameters (identifier) @name @parameter)
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @variable
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value)) @variable
(resource type: (_) @type name: (_) @name value: (_) @value) @variable
(enhanced_for_statement type: (_) @type name: (_) @name value: (_) @items @value) @variable

(method_invocation object: (_)? @receiver name: (_) @call arguments: (_) @arguments)
(object_creation_expression type: (_) @call arguments: (_) @arguments)

[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string
