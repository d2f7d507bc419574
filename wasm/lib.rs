//! The exports are those of `src/bindings/`.

use runtime as _;
