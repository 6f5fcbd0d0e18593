"""Joins our reader and writer to xDSL's parser and printer, in both directions.

A *foreign* op or attribute is one that is defined with xDSL alone. `read_*` and `spell_*` serve
either side's parser and our writer; `print_*` serve xDSL's printer.
"""

from tritonx.syntax.bridge.reading import (
    read_attribute_body,
    read_foreign_attribute,
    read_foreign_op,
    read_op_body,
    verify_function,
    with_stock_constants,
)
from tritonx.syntax.bridge.writing import (
    print_attribute,
    print_attribute_body,
    print_location,
    print_op_body,
    spell_foreign_attribute,
    spell_foreign_op,
)
