(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @function
(class_definition name: (_) @name body: (_) @body) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(decorated_definition) @wrapper
(lambda) @closure

(import_statement name: (dotted_name) @module) @import
(import_statement name: (aliased_import name: (_) @module alias: (_) @name)) @import
(import_from_statement module_name: (_) @module name: (dotted_name) @member) @import
(import_from_statement module_name: (_) @module name: (aliased_import name: (_) @member alias: (_) @name)) @import
(import_from_statement module_name: (_) @module (wildcard_import) @all) @import

(parameters (identifier) @name @parameter)
(lambda_parameters (identifier) @name @parameter)
(default_parameter name: (identifier) @name) @parameter
(typed_parameter (identifier) @name type: (_) @type) @parameter
(typed_default_parameter name: (_) @name type: (_) @type) @parameter
(assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @variable
(pattern_list (identifier) @name @parameter)
(for_statement left: (identifier) @name right: (_) @items @value) @variable
(for_in_clause left: (identifier) @name right: (_) @items @value) @variable
(as_pattern . (_) @value alias: (_) @name) @variable
(assignment
  left: (attribute object: (identifier) @self attribute: (_) @name) type: (_)? @type right: (_) @value
  (#eq? @self "self")) @field

(call function: (_) @call)
(decorator [(identifier) (attribute)] @call)

(module . (comment)* . (expression_statement . (string) @doc .))
(function_definition body: (block . (expression_statement . (string) @doc .)))
(class_definition body: (block . (expression_statement . (string) @doc .)))
(comment) @comment
(string) @string
