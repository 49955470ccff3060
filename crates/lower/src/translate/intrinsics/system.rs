//! Ids and pointers, barriers, hints and hardware state.

use smallvec::smallvec;
use wavec_dag::{Divergence, Flags, Machine, Op, Ty, Value};
use wavec_ir::Intrinsic::*;
use wavec_ir::{AddrSpace, Type};
use wavec_target::{Modifiers, Opcode, PhysReg, op};

use super::Call;
use crate::Inputs;
use crate::translate::{Parts, Result, Translator};

fn with_imm(opcode: Opcode, imm: u64) -> Machine {
    Machine {
        modifiers: Modifiers::with_imm(imm as u16),
        divergence: Divergence::Never,
        ..opcode.into()
    }
}

impl Translator<'_> {
    pub(super) fn system_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let subtarget = self.subtarget;
        let input = Inputs::read_by(call.intrinsic);
        let is_in_trap_registers =
            Inputs::GROUPS.contains(&input) && subtarget.has_group_ids_in_ttmps();
        let value = match call.intrinsic {
            _ if !input.is_empty() && !self.has_dispatch() && !is_in_trap_registers => {
                return self.refuse(format_args!("`llvm.{}` in graphics code", self.name(call)));
            }
            WorkitemIdX => self.item_id(0),
            WorkitemIdY => self.item_id(1),
            WorkitemIdZ => self.item_id(2),
            WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ | DispatchId => {
                self.dispatch_input(Inputs::read_by(call.intrinsic))
            }
            DispatchPtr | QueuePtr | KernargSegmentPtr | ImplicitargPtr
                if self.element(call.ty)?.bits() == 64 =>
            {
                self.dispatch_input(Inputs::read_by(call.intrinsic))
            }
            Wavefrontsize => self.dag.i32(subtarget.wave_size()),
            Groupstaticsize if self.function.is_entry_point() => {
                self.dag.i32(self.layout.functions[self.id.index()].lds_bytes)
            }
            WaveId if subtarget.has_group_ids_in_ttmps() => {
                let register = PhysReg::ttmp(8).index().into();
                let info = self.dag.get_node(Op::Register, Ty::I32, &[], register, Flags::empty());
                let shifted = self.dag.lshr(info, 25);
                self.dag.and(shifted, 31)
            }
            IsShared | IsPrivate if self.type_of(call.args[0]) == Type::FLAT_PTR => {
                let space =
                    if call.intrinsic == IsShared { AddrSpace::LOCAL } else { AddrSpace::PRIVATE };
                if !self.has_flat_pointers_to(space) {
                    return Ok(Some(smallvec![self.dag.boolean(false)]));
                }
                let (pointer, aperture) = (self.scalar(call.args[0])?, self.aperture(space)?);
                let high = self.dag.extract(pointer, 1);
                self.dag.eq(high, aperture)
            }
            AddrspacecastNonnull => {
                let [from, to] = [self.type_of(call.args[0]), call.ty]
                    .map(|ty| ty.addr_space().unwrap_or_default());
                let pointer = self.scalar(call.args[0])?;
                self.change_space(pointer, from, to)?
            }
            Readcyclecounter if !op::S_MEMTIME.is_available(&subtarget) => {
                self.cycle_count(call)?
            }
            IsConstant => self.dag.boolean(call.args[0].as_const().is_some()),
            Objectsize => {
                let unknown = if self.immediate(call, 1)? == 1 { 0 } else { -1 };
                self.integer(self.element(call.ty)?.bits(), unknown)
            }
            LaunderInvariantGroup | StripInvariantGroup | Expect => {
                return self.get(call.args[0]).map(Some);
            }
            Stacksave if self.moves_stack() && call.ty == Type::PRIVATE_PTR => self.stack_top(),
            Stacksave if self.moves_stack() => return self.refuse_call(call),
            Stackrestore => {
                let top = self.scalar(call.args[0])?;
                self.set_stack_top(top);
                return Ok(Some(Parts::new()));
            }
            Returnaddress
                if !self.function.is_entry_point()
                    && self.immediate(call, 0)? == 0
                    && self.element(call.ty)?.bits() == 64 =>
            {
                self.input(wavec_target::abi::RETURN_ADDRESS, 2)
            }
            Frameaddress if self.immediate(call, 0)? == 0 && call.ty == Type::PRIVATE_PTR => {
                self.frame_address(0)
            }
            Frameaddress if self.immediate(call, 0)? == 0 => return self.refuse_call(call),
            // No chain of frames is kept, and null says so.
            InvariantStart | Stacksave | Returnaddress | Frameaddress => {
                return self.filled(call.ty, |this, ty| this.number(ty, &[])).map(Some);
            }
            _ => return self.effect(call),
        };
        Ok(Some(smallvec![value]))
    }

    /// gfx11 counts 20 bits. On gfx12 the high half is read twice, to see a carry in between.
    fn cycle_count(&mut self, call: Call) -> Result<Value> {
        const CYCLES: u64 = 29;
        const CYCLES_HIGH: u64 = 30;
        let has_high_half = self.subtarget.has_64_bit_cycle_counter();
        let mut read = |register: u64, bits: u64| {
            self.machine(
                call,
                with_imm(op::S_GETREG_B32, register | (bits - 1) << 11),
                Ty::I32,
                &[],
            )
        };
        if !has_high_half {
            let low = read(CYCLES, 20)?;
            return Ok(self.dag.widen(low, false));
        }
        let (before, low, high) =
            (read(CYCLES_HIGH, 32)?, read(CYCLES, 32)?, read(CYCLES_HIGH, 32)?);
        let is_steady = self.dag.eq(before, high);
        let low = self.dag.select(Ty::I32, is_steady, low, 0);
        Ok(self.dag.pair(low, high))
    }

    fn effect(&mut self, call: Call) -> Result<Option<Parts>> {
        const TRAP: u64 = 2;
        const DEBUG_TRAP: u64 = 3;
        const WHOLE_GROUP: u64 = 0xffff;
        let subtarget = self.subtarget;
        let with_first =
            |opcode| Ok::<_, wavec_ir::Error>(with_imm(opcode, self.immediate(call, 0)?));
        let is_one_wave = self.function.is_kernel()
            && self
                .function
                .attrs
                .flat_work_group_size
                .is_some_and(|(_, most)| most <= subtarget.wave_size());
        let (machine, arguments): (Machine, &[usize]) = match call.intrinsic {
            LifetimeStart | LifetimeEnd | InvariantEnd | Prefetch | Assume | Unreachable
            | SPrefetchData | SBufferPrefetchData => {
                return Ok(Some(Parts::new()));
            }
            SBarrier | SBarrierSignal | SBarrierWait if is_one_wave => {
                (op::P_SCHED_BARRIER.into(), &[])
            }
            // A group of no size stands for a whole strategy.
            IglpOpt => (with_first(op::P_SCHED_GROUP)?, &[]),
            SchedGroupBarrier => {
                let mut group = with_first(op::P_SCHED_GROUP)?;
                group.modifiers.offset = self.immediate(call, 1)?.min(1 << 16) as i32;
                if group.modifiers.offset == 0 {
                    return Ok(Some(Parts::new()));
                }
                (group, &[])
            }
            WaveBarrier | SchedBarrier => (op::P_SCHED_BARRIER.into(), &[]),
            SBarrier if subtarget.has_split_barriers() => {
                let group = self.dag.i32(u32::MAX);
                self.machine(call, op::S_BARRIER_SIGNAL, Ty::TOKEN, &[group])?;
                (with_imm(op::S_BARRIER_WAIT, WHOLE_GROUP), &[])
            }
            SBarrier => (op::S_BARRIER.into(), &[]),
            SBarrierSignal => (op::S_BARRIER_SIGNAL.into(), &[0]),
            SBarrierWait => (with_first(op::S_BARRIER_WAIT)?, &[]),
            Trap | Ubsantrap if subtarget.trap_needs_queue() && self.has_dispatch() => {
                let queue = self.dispatch_input(Inputs::QUEUE_POINTER);
                self.machine(call, op::P_TRAP_WITH_QUEUE, Ty::TOKEN, &[queue])?;
                return Ok(Some(Parts::new()));
            }
            Trap | Ubsantrap => (with_imm(op::S_TRAP, TRAP), &[]),
            Debugtrap => (with_imm(op::S_TRAP, DEBUG_TRAP), &[]),
            SWaitEventExportReady => {
                (with_imm(op::S_WAIT_EVENT, 2 * u64::from(subtarget.has_split_counters())), &[])
            }
            SWaitcnt => (with_first(op::S_WAITCNT)?, &[]),
            SSleep | SNop | SSethalt | SSetprio | SWait | SIncperflevel | SDecperflevel
            | STtracedataImm => (with_first(self.namesake(call)?)?, &[]),
            SSleepVar | STtracedata => (self.namesake(call)?.into(), &[0]),
            SMemtime | SMemrealtime | SDcacheInv | SDcacheInvVol | SDcacheWb | SDcacheWbVol
            | BufferWbinvl1 | BufferWbinvl1Vol => (with_imm(self.namesake(call)?, 0), &[]),
            SSendmsgRtn => {
                let opcode = if call.ty == Type::I64 {
                    op::S_SENDMSG_RTN_B64
                } else {
                    op::S_SENDMSG_RTN_B32
                };
                (with_imm(opcode, self.immediate(call, 0)? & 0xff), &[])
            }
            Readcyclecounter => (with_imm(op::S_MEMTIME, 0), &[]),
            SSendmsg => (with_first(op::S_SENDMSG)?, &[1]),
            SSendmsghalt => (with_first(op::S_SENDMSGHALT)?, &[1]),
            SSetreg => (with_first(op::S_SETREG_B32)?, &[1]),
            SGetreg => (with_first(op::S_GETREG_B32)?, &[]),
            SGetpc => (op::S_GETPC_B64.into(), &[]),
            Readsteadycounter if op::S_MEMREALTIME.is_available(&subtarget) => {
                (with_imm(op::S_MEMREALTIME, 0), &[])
            }
            Readsteadycounter => {
                const REAL_TIME: u64 = 0x83;
                (with_imm(op::S_SENDMSG_RTN_B64, REAL_TIME), &[])
            }
            _ => return Ok(None),
        };
        self.instruction(call, machine, arguments).map(Some)
    }
}
