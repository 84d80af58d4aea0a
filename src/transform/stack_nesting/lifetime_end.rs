//! The places where an allocation is freed.

use crate::analysis::Cfg;
use crate::analysis::liveness::Edge;
use crate::ir::{Function, InstId, Position};
use crate::transform::{Builder, split_edge};

/// A point at which something stops being needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LifetimeEnd {
    /// Just after an instruction that is no terminator.
    After(InstId),
    /// On an edge.
    OnEdge(Edge),
}

impl LifetimeEnd {
    /// The points that directly follow an instruction: one, or one for each target of a terminator.
    pub fn following(function: &Function, inst: InstId) -> impl Iterator<Item = Self> + use<> {
        let inside = (!function.opcode(inst).is_terminator()).then_some(Self::After(inst));
        inside.into_iter().chain(Edge::leaving(function, inst).map(Self::OnEdge))
    }

    /// A builder that inserts at this point. An edge into a join gets a block of its own, once.
    /// `cfg` may date from before other edges were split.
    pub fn builder<'f>(self, function: &'f mut Function, cfg: &Cfg) -> Builder<'f> {
        let edge = match self {
            Self::After(inst) => return Builder::after(function, inst),
            Self::OnEdge(edge) => edge,
        };
        let mut block = edge.target(function);
        if cfg.is_reachable(block) && cfg.single_predecessor(block).is_none() {
            block = split_edge(function, edge.terminator, edge.index);
        }
        // The block's own scope, so that the debug scopes in it have no hole.
        let origin = function.origin(function.first_inst(block).unwrap_or(edge.terminator));
        Builder::new(function, Position::Start(block), origin)
    }
}
