//! Loads, stores, atomics and samples of images.

use wavec_dag::{Machine, Op, Ty, Value};
use wavec_ir::image::{Arguments, Atomic, ImageIntrinsic, Level, Operation};
use wavec_ir::{self as ir, Type};
use wavec_target::access::{Access, AddressSpace, AliasClass};
use wavec_target::image::{self, Dimension, Image};
use wavec_target::{Cache, Flags, Format, Modifiers, Opcode, Switches};

use super::buffers::VOLATILE;
use super::{Call, across};
use crate::translate::{Parts, Result, Translator};

/// A shorter address is as easily kept in a tuple, whose encoding is smaller.
const LEAST_TO_SCATTER: usize = 3;
const MOST_SAFELY_SCATTERED: usize = 5;

fn mnemonic(described: ImageIntrinsic, has_half_gradients: bool) -> String {
    let stem = match described.operation {
        Operation::Load => "load",
        Operation::Store => "store",
        Operation::MsaaLoad => "msaa_load",
        Operation::MsaaLoadX => "msaa_load_x",
        Operation::Sample => "sample",
        Operation::Gather => "gather4",
        Operation::GetLod => return "image_get_lod".into(),
        Operation::GetResInfo => return "image_get_resinfo".into(),
        Operation::Atomic(Atomic::FMinNumber) => "atomic_fmin",
        Operation::Atomic(Atomic::FMaxNumber) => "atomic_fmax",
        Operation::Atomic(it) => return format!("image_atomic_{}", it.keyword().replace('.', "_")),
    };
    let level = match described.level {
        Level::Given if !described.has_sampler() => "_mip",
        Level::Zero if described.has_sampler() => "_lz",
        Level::Zero | Level::Implicit => "",
        Level::Given => "_l",
        Level::Biased => "_b",
        Level::Gradients => "_d",
        Level::CoarseGradients => "_cd",
    };
    let when = |holds, suffix| if holds { suffix } else { "" };
    let (compares, clamps) = (when(described.compares, "_c"), when(described.clamps, "_cl"));
    let (offset, halves) = (when(described.has_offset, "_o"), when(has_half_gradients, "_g16"));
    format!("image_{stem}{compares}{level}{clamps}{offset}{halves}")
}

impl Translator<'_> {
    pub(super) fn image_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let described = call.intrinsic.is_image().then(|| ImageIntrinsic::parse(self.name(call)));
        let Some(described) = described.flatten() else { return Ok(None) };
        let at = described.arguments();
        let (mut machine, mut image) = self.image_instruction(call, described, &at)?;
        let asked = at.dmask.map_or(Ok(0), |it| self.immediate(call, it))? as u8 & 15;
        let (data, ty, texel) = match (described.operation, call.ty) {
            (Operation::Atomic(_), _) => {
                let mut dwords = Parts::new();
                for &value in &call.args[at.data.clone()] {
                    let tuple = self.packed(value)?;
                    dwords.extend(self.dag.dwords(tuple));
                }
                if !matches!(self.module.types.bits(call.ty), 32 | 64) {
                    return self.refuse_call(call);
                }
                image.dmask = (1 << dwords.len()) - 1;
                (self.dag.build(&dwords), Ty::dwords(dwords.len() as u32), None)
            }
            (Operation::Store, _) => {
                let texel = self.texel(call, self.type_of(call.args[0]))?;
                (image.dmask, image.d16) = (asked, texel.is_narrow);
                let data = self.texel_to_store(call.args[0], texel, asked.count_ones().max(1))?;
                (data, Ty::TOKEN, None)
            }
            (_, Type::VOID) => {
                image.dmask = asked;
                (self.dag.undef(Ty::I32), Ty::TOKEN, None)
            }
            _ => {
                let texel = self.texel(call, call.ty)?;
                let is_gather = machine.opcode.has(Flags::GATHERS);
                let channels = (0..4).map(|it| 1 << it).filter(|it| asked & it != 0);
                let channels = channels.take(if is_gather { 1 } else { texel.channels as usize });
                (image.dmask, image.d16) = (channels.sum::<u8>().max(1), texel.is_narrow);
                if asked == 0 && !texel.has_status {
                    return self.filled(call.ty, |this, ty| this.dag.undef(ty)).map(Some);
                }
                let dwords = image.texel_dwords(machine.opcode, &self.subtarget);
                let ty = Ty::dwords(dwords + u32::from(texel.has_status));
                (self.before_load(texel, ty), ty, Some(texel))
            }
        };
        let status = self.immediate(call, at.status)?;
        if status > 3 || (status != 0) != texel.is_some_and(|it| it.has_status) {
            return self.refuse("an image access whose `texfailctrl` does not match its result");
        } else if image.d16 && !(machine.opcode.has(Flags::D16) && self.subtarget.has_d16_images())
        {
            return self.refuse_call(call);
        }
        image.lwe = status & 2 != 0 && self.has_sampler_options(machine.opcode);
        machine
            .modifiers
            .switches
            .set(Switches::TFE, status != 0 && (status & 1 != 0 || !image.lwe));
        machine.modifiers.control = image.pack();

        let mut operands = Parts::new();
        operands.push(self.image_descriptor(call.args[at.resource])?);
        operands.push(match at.sampler {
            Some(index) => self.packed(call.args[index])?,
            None => self.dag.undef(Ty::I32),
        });
        let named = ty.dword_count();
        let (data, ty) = self.with_miscounted_registers(machine.opcode, image, data, ty);
        operands.push(data);
        let address = self.image_address(call, &at)?;
        operands.extend(self.address_registers(machine.opcode, &address));
        let result = self.described_access(call, machine, ty, &operands)?;
        match texel {
            Some(texel) if ty.dword_count() > named => {
                let dwords = self.dag.dwords(result);
                let result = self.dag.build(&dwords[..named as usize]);
                self.loaded_texel(result, texel).map(Some)
            }
            Some(texel) => self.loaded_texel(result, texel).map(Some),
            None if ty == Ty::TOKEN => Ok(Some(Parts::new())),
            None => self.unpacked(result, call.ty).map(Some),
        }
    }

    /// Widens the data and the result to the registers that the hardware takes a `d16` access to use.
    fn with_miscounted_registers(
        &mut self,
        opcode: Opcode,
        image: Image,
        data: Value,
        ty: Ty,
    ) -> (Value, Ty) {
        let is_miscounted = opcode.has(Flags::GATHERS) && self.subtarget.miscounts_d16_gathers()
            || opcode.has(Flags::STORES) && self.subtarget.miscounts_d16_stores();
        if !image.d16 || !is_miscounted {
            return (data, ty);
        }
        let [named, counted] =
            [true, false].map(|d16| Image { d16, ..image }.texel_dwords(opcode, &self.subtarget));
        let mut dwords = self.dag.dwords(data);
        dwords.extend((named..counted).map(|_| self.dag.undef(Ty::I32)));
        (
            self.dag.build(&dwords),
            if ty == Ty::TOKEN { ty } else { Ty::dwords(ty.dword_count() + counted - named) },
        )
    }

    /// All that does not depend on the data.
    fn image_instruction(
        &self,
        call: Call,
        described: ImageIntrinsic,
        at: &Arguments,
    ) -> Result<(Machine, Image)> {
        let subtarget = &self.subtarget;
        let bits = |index: usize| self.module.types.bits(self.type_of(call.args[index]));
        let a16 = bits(at.coordinates.start) == 16;
        let g16 = described.has_gradients().then(|| bits(at.gradients.start) == 16);
        let r128 = bits(at.resource) == 128;
        let fits = (!a16 || subtarget.has_a16())
            && at.bias.is_none_or(|it| (bits(it) == 16) == a16)
            && (subtarget.has_g16() || g16.is_none_or(|g16| g16 == a16))
            && (!r128 || subtarget.names_image_dimension() || !subtarget.has_a16());
        let opcode =
            Opcode::from_name(&mnemonic(described, g16 == Some(true) && subtarget.has_g16()));
        let Some(opcode) = opcode.filter(|it| fits && it.is_available(subtarget)) else {
            return self.refuse_call(call);
        };
        let dimension = Dimension::ALL[described.dimension as usize];
        let has_unorm = self.has_sampler_options(opcode);
        let image = Image {
            dimension: if subtarget.names_image_dimension() { dimension } else { Dimension::D1 },
            has_layers: !subtarget.names_image_dimension() && dimension.has_layers(),
            unorm: has_unorm && at.unorm.map_or(Ok(1), |it| self.immediate(call, it))? != 0,
            a16,
            r128,
            ..Image::default()
        };
        let policy = self.immediate(call, at.cache_policy)?;
        let access = Access {
            space: AddressSpace::Global,
            volatile: policy & VOLATILE != 0,
            invariant: policy == 0
                && !opcode.has(Flags::STORES)
                && self.writes.never_reach(AliasClass::UNKNOWN),
            ..Access::default()
        };
        // An atomic's lowest bit says whether it has a result.
        let bits = policy & self.encoded_policy_bits() & !u64::from(opcode.has(Flags::ATOMIC));
        let modifiers = Modifiers { cache: Cache(bits as u8), ..Modifiers::default() };
        Ok((Machine { access: Some(access), ..across(opcode, modifiers) }, image))
    }

    /// Whether the encoding has `unorm` and `lwe`.
    fn has_sampler_options(&self, opcode: Opcode) -> bool {
        let is_sample =
            opcode.encoding(self.subtarget.isa()).is_some_and(|it| it.format == Format::Sample);
        is_sample || !self.subtarget.scatters_all_addresses()
    }

    /// An instruction names eight registers even if it reads four.
    fn image_descriptor(&mut self, value: ir::Value) -> Result<Value> {
        let descriptor = self.packed(value)?;
        let mut dwords = self.dag.dwords(descriptor);
        dwords.resize(8, self.dag.undef(Ty::I32));
        Ok(self.dag.build(&dwords))
    }

    fn image_address(&mut self, call: Call, at: &Arguments) -> Result<Parts> {
        let middle = at.gradients.start + at.gradients.len() / 2;
        let leading = [at.offset, at.bias, at.reference].into_iter().flatten().map(|it| it..it + 1);
        let rest = [
            at.gradients.start..middle,
            middle..at.gradients.end,
            at.coordinates.start..at.resource,
        ];
        let mut dwords = Parts::new();
        for group in leading.chain(rest).map(|range| &call.args[range]) {
            let is_narrow =
                group.first().is_some_and(|&it| self.module.types.bits(self.type_of(it)) == 16);
            for values in group.chunks(1 + usize::from(is_narrow)) {
                let low = self.scalar(values[0])?;
                dwords.push(match values.get(1) {
                    Some(&high) => {
                        let high = self.scalar(high)?;
                        self.dag.make(Op::Pack, Ty::I32, (low, high))
                    }
                    None => low,
                });
            }
        }
        Ok(dwords)
    }

    /// A value for each register or tuple that the instruction names.
    fn address_registers(&mut self, opcode: Opcode, dwords: &[Value]) -> Parts {
        let most = image::most_address_registers(opcode, &self.subtarget) as usize;
        let is_safe =
            dwords.len() <= MOST_SAFELY_SCATTERED || !self.subtarget.has_scattered_address_bugs();
        let scatters =
            dwords.len() >= LEAST_TO_SCATTER && is_safe || self.subtarget.scatters_all_addresses();
        let (apart, rest) = dwords.split_at(if scatters { dwords.len().min(most) - 1 } else { 0 });
        apart.iter().copied().chain([self.dag.build(rest)]).collect()
    }
}
