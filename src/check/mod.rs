//! CHECK directives.
