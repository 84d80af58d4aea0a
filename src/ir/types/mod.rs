//! Types and Swift declarations.
