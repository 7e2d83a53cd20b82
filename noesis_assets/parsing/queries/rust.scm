(mod_item name: (_) @name body: (_) @body) @namespace
(function_item name: (_) @name return_type: (_)? @type body: (_) @body) @function
(function_signature_item name: (_) @name return_type: (_)? @type) @function
(struct_item name: (_) @name body: (_)? @body) @class
(enum_item name: (_) @name body: (_) @body) @class
(trait_item name: (_) @name body: (_) @body) @class
(impl_item type: (_) @type) @extension
(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds (_) @base))
(type_item name: (_) @name type: (_) @type) @alias
(closure_expression) @closure

(mod_item name: (_) @name @module !body) @import
(use_declaration argument: (_) @use)

(parameter pattern: (identifier) @name type: (_) @type) @parameter
(closure_parameters (identifier) @name @parameter)
(tuple_pattern (identifier) @name @parameter)
(tuple_struct_pattern type: (_) (identifier) @name @parameter)
(field_declaration name: (_) @name type: (_) @type) @variable
(let_declaration pattern: (identifier) @name type: (_)? @type value: (_)? @value) @variable
(for_expression pattern: (identifier) @name value: (_) @items @value) @variable

(call_expression function: (_) @call)

(attribute_item) @attribute
[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
