(package_clause (_) @name) @namespace
(function_declaration name: (_) @name result: (_)? @type body: (_)? @body) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name result: (_)? @type body: (_)? @body) @function
(method_elem name: (_) @name result: (_)? @type) @function
(type_spec name: (_) @name type: (_) @body) @class
(type_declaration) @wrapper
(type_alias name: (_) @name type: (_) @type) @alias
(field_declaration !name type: (_) @base)
(interface_type (type_elem . (_) @base .))
(func_literal) @closure

(import_spec name: (_)? @name path: (_) @module) @import

(parameter_declaration name: (_) @name type: (_) @type) @parameter
(field_declaration name: (_) @name type: (_) @type) @variable
(var_spec name: (_) @name type: (_)? @type value: (_)? @value) @variable
(short_var_declaration left: (expression_list . (_) @name) right: (expression_list . (_) @value)) @variable
(short_var_declaration left: (expression_list . (_) (_) @name @parameter))
(range_clause left: (expression_list (_) . (_) @name) right: (_) @items @value) @variable

(call_expression function: (_) @call)

(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
