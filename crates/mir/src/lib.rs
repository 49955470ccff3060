//! Machine IR: target instructions on temporaries in SSA form, and later on registers.
//!
//! Internal to wavec: this interface may change in any release.
//!
//! # Two control-flow graphs
//!
//! Each lane follows the *logical* CFG, on which vector temporaries live and `p_phi` chooses. The
//! wave follows the *linear* CFG, on which scalar and linear-vector temporaries live and
//! `p_linear_phi` chooses. Definitions dominate their uses in their own graph.
//!
//! - Blocks are in layout order, which is topological in both graphs but for back edges. Loops are
//!   contiguous. A loop header has two predecessors in each graph: the entry, then the back edge.
//! - Before allocation, neither graph has a critical edge, so copies go at the end of a
//!   predecessor ([`Block::end_of_body`]). A block with one predecessor has no phi of that graph.
//! - A *logical* block runs under one exec mask from start to end. The others belong to the linear
//!   graph alone: they hold only scalar instructions and nothing may add per-lane work to them.
//!   Only they write exec, but for taking away lanes that will never need a value again.
//! - A block that splits a divergent critical edge holds `p_edge_begin` and `p_edge_end`. It is
//!   logical: between the two, exec is the lanes that take the edge. If nothing comes between
//!   them, both vanish.
//! - Phis come first, and a terminator last. Its targets are the block's linear successors.
//!
//! # Operands
//!
//! Defs and sources are in the instruction table's order, and then come the registers that the
//! table has only as flags: SCC (a def only where it is read) and M0, as fixed temporaries. An SCC
//! temporary is used in its own block, with no other writer of SCC in between. Exec is never a
//! temporary: it is a plain register operand, or implied by the opcode's flags. The table's tied
//! source and early-clobber flag bind the allocator. A DPP instruction may have one source more than
//! the table: the tied old value of the lanes that it does not write. A def that nothing reads still gets a
//! register, unless it is the null register.
//!
//! A source may read a *slice* of a temporary: a dword of a tuple, or the low or high half of a
//! dword. A 16-bit operation may define a whole dword, whose high half is then unspecified.
//!
//! An instruction whose sources end, beyond the table's, with a mask, a copy of exec and then exec
//! itself runs in the lanes of that mask. If those are more than its block's, its vector results are
//! linear.
//!
//! An image instruction has all four roles, and then the rest of a scattered address.
//!
//! # Pseudo-instructions
//!
//! | name | meaning |
//! |---|---|
//! | `p_startpgm` | the entry's first instruction: defines the inputs, in fixed registers; if `mods.imm` is 1 it turns on whole quads, and leaves the exec that it found in its one other def |
//! | `p_phi`, `p_linear_phi` | a source per predecessor: a temporary of the def's class, a constant or undefined |
//! | `p_parallelcopy` | each def from its source, all at once; may go from scalar to vector |
//! | `p_create_vector` | the concatenation of the sources, each as for `p_parallelcopy` |
//! | `p_split_vector` | the defs, in order, cover the source |
//! | `p_extract_vector` | the def's size in bytes of the source, from byte `mods.offset` on |
//! | `p_undef` | defines a temporary without writing it |
//! | `p_edge_begin` | saves exec in its def, and keeps the lanes of its source (the others if `mods.imm` is 1); writes SCC |
//! | `p_edge_end` | restores exec from its source |
//! | `p_branch` | goes to the one successor |
//! | `p_cbranch_scc`, `_execz`, `_execnz` | goes to the first successor if the condition holds, else to the second; a skip (`_execz`) whose `mods.imm` is 1 must stay |
//! | `p_fence` | a fence, described by `access` |
//! | `p_sched_barrier` | nothing is scheduled across it; its sources, if any, stay live until here |
//! | `p_symbol_address` | the address of its payload's symbol |
//! | `p_call` | calls its first source; the other sources and the defs are in the convention's registers |
//! | `p_inline_asm` | its payload's text; defs are outputs, then clobbers |
//! | `p_kill`, `p_demote` | ends the lanes that are not in its source, or makes helpers of them |
//! | `p_end_helpers`, `p_live_mask` | ends the helper lanes; gives the others |
//! | `p_end_unless_scc` | ends the wave if SCC is clear |
//! | `p_fall_through` | a shader goes on into the code after it, with its results in the sources |
//! | `p_return` | jumps to its first source, with the results, or the arguments of a tail call, in the others; a kernel ends with `s_endpgm` |
//!
//! # Memory
//!
//! Every instruction that touches memory has an `access`. Cache bits, and the waits and
//! invalidations of atomics, are derived from it after allocation. A scalar load that is not
//! invariant must be waited for before a store that may alias it issues.

mod demand;
mod function;
mod inst;
mod liveness;
mod loops;
mod masks;
mod operand;
mod parse;
mod payload;
mod print;
mod verify;

pub use demand::{Demand, File, InstDemand};
pub use function::{Block, BlockId, Function, FunctionKind, make_room};
pub use inst::Inst;
pub use liveness::{BlockDemand, Liveness};
pub use loops::{Loop, Loops};
pub use masks::Masks;
pub use operand::{Def, Operand, OperandKind, RegClass, Temp};
pub use parse::ParseError;
pub use payload::{Payload, SymbolPart};
pub use verify::VerifyError;
