//! The tests of the whole compiler, in one program because each takes long to link.

mod assembler;
mod crowded_flow;
mod division;
mod drawing;
mod driver;
mod files;
mod hardware_rules;
mod inlining;
mod inputs;
mod limits;
mod long_values;
mod meaning;
mod middle_end;
mod pressure_report;
mod processors;
mod random_loops;
mod random_programs;
#[path = "../rules/names.rs"]
mod rule_names;
mod shaders;
mod simulator;
mod spilled_scalars;
