; What JavaScript and TypeScript share.
(generator_function_declaration name: (_) @name body: (_) @body) @function
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(pair
  key: (property_identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(class_declaration name: (_) @name body: (_) @body) @class
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
[(export_statement) (lexical_declaration)] @wrapper
[(arrow_function) (function_expression)] @closure
(object) @extension

(import_statement . source: (_) @module) @import
(import_statement (import_clause (identifier) @name @default) source: (_) @module) @import
(import_statement (import_clause (namespace_import (_) @name)) source: (_) @module) @import
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @member alias: (_)? @name)))
  source: (_) @module) @import
(export_statement (export_clause (export_specifier name: (_) @member alias: (_)? @name)) source: (_) @module) @import
(export_statement "*" @all source: (_) @module) @import
(export_statement (export_clause (export_specifier name: (_) @type alias: (_) @name)) !source) @alias
(export_statement "default" @name [declaration: (_ name: (_) @type) value: (identifier) @type]) @alias
(assignment_expression left: (_) @default right: (identifier) @type (#eq? @default "module.exports")) @alias
(variable_declarator
  name: [(identifier) @name (object_pattern (shorthand_property_identifier_pattern) @member)]
  value: (call_expression function: (identifier) @require arguments: (arguments (string) @module))
  (#eq? @require "require")) @import

(arrow_function parameter: (_) @name @parameter)
(assignment_expression left: (member_expression object: (this) property: (_) @name) right: (_) @value) @field

(call_expression function: (_) @call)
(new_expression constructor: (_) @call)

(comment) @comment
[(string) (template_string) (regex)] @string
