(function_definition type: (_)? @type declarator: (_) @declarator body: (_)? @body) @declaration
(declaration type: (_)? @type declarator: (_) @declarator) @declaration
(field_declaration type: (_) @type declarator: (_) @declarator) @declaration
(parameter_declaration type: (_) @type declarator: (_) @declarator) @parameter

(struct_specifier name: (_) @name body: (_) @body) @class
(union_specifier name: (_) @name body: (_) @body) @class
(type_definition type: (struct_specifier !name body: (_) @body) declarator: (type_identifier) @name) @class
(type_definition type: (struct_specifier name: (_) @type) declarator: (_) @declarator) @alias
(type_definition type: (type_identifier) @type declarator: (_) @declarator) @alias

(preproc_include path: (_) @include)
(preproc_def name: (_) @name value: (_) @value) @macro
(preproc_function_def name: (_) @name parameters: (_) @parameters value: (_)? @value) @macro
(call_expression function: (_) @call arguments: (_) @arguments)
(expression_statement . (identifier) @call) ; a macro

(comment) @comment
[(string_literal) (char_literal)] @string
