; Read after ecma.scm.
(function_declaration name: (_) @name return_type: (_)? @type body: (_) @body) @function
(method_definition name: (_) @name return_type: (_)? @type body: (_) @body) @function
(interface_body (method_signature name: (_) @name return_type: (_)? @type) @function)
(abstract_method_signature name: (_) @name return_type: (_)? @type) @function
(public_field_definition name: (_) @name value: (arrow_function body: (_) @body)) @function
(abstract_class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(internal_module name: (_) @name body: (_) @body) @namespace
(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(type_alias_declaration name: (_) @name value: (_) @type) @alias

(required_parameter pattern: (identifier) @name type: (_)? @type) @parameter
(optional_parameter pattern: (identifier) @name type: (_)? @type) @parameter
(required_parameter (accessibility_modifier) pattern: (identifier) @name type: (_) @type) @field
(variable_declarator name: (identifier) @name type: (_)? @type value: (_)? @value) @variable
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @variable
(interface_body (property_signature name: (_) @name type: (_) @type) @variable)
