; Read after ecma.scm.
(function_declaration name: (_) @name body: (_) @body) @function
(method_definition name: (_) @name body: (_) @body) @function
(field_definition property: (_) @name value: (arrow_function body: (_) @body)) @function
(class_heritage (_) @base)

(formal_parameters [(identifier) @name (assignment_pattern left: (identifier) @name)] @parameter)
(variable_declarator name: (identifier) @name value: (_)? @value) @variable
(field_definition property: (_) @name value: (_) @value) @variable
