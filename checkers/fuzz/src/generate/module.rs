//! The module as a whole: its functions, its kernels, and the launch of one of them.

use wavec_device::launch::{Argument, Launch};

use super::float_modes::{FLUSHING_MODES, Floats};
use super::types::Ty;
use super::{Body, Generator, Program, memory};
use crate::features::Features;

/// A kernel's text, and what its launch needs.
struct Kernel {
    text: String,
    scalars: Vec<Argument>,
    /// The bytes of each work-item's output.
    stride: u32,
}

impl Generator {
    fn attributes(&mut self) -> &'static str {
        let roomy = r#" "amdgpu-flat-work-group-size"="1,256""#;
        let tight = r#" "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="8""#;
        self.random.of(&[
            "",
            roomy,
            if self.has(Features::PRESSURE) && self.callees.is_empty() { tight } else { roomy },
        ])
    }

    fn kernel(&mut self, name: &str, statements: u32) -> Kernel {
        let (has_lds, shared_callees) = (self.has(Features::LDS), self.callees.len());
        // With 64 KiB of LDS, no kernel has room for two of these.
        if has_lds && self.has(Features::KERNELS) && self.random.percent(60) {
            let (least, most) =
                if self.subtarget.max_lds_bytes() < 64 << 10 { (7, 9) } else { (33, 40) };
            let bytes = 1024 * self.random.between(least, most);
            self.callee(Some(bytes));
        }
        let (floats, float_attributes) = self.float_attributes(true);
        let may_return = !has_lds && self.random.percent(30);
        self.body = Body {
            block: "entry".into(),
            converged: true,
            whole_group: true,
            may_return,
            is_kernel: true,
            floats,
            ..Body::default()
        };
        let (mut scalars, mut parameters) = (Vec::new(), String::new());
        for _ in 0..self.random.between(1, 5) {
            let ty = self.type_where(|ty| ty.is_storable() && ty.width().is_power_of_two());
            let elements: Vec<_> =
                (0..ty.len.max(1)).map(|_| ty.sample(&mut self.random)).collect();
            scalars.push(Argument::Value(
                elements
                    .iter()
                    .flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.width() as usize / 8))
                    .collect(),
            ));
            parameters += &format!(", {}", self.parameter(ty, true));
        }
        let item = self.intrinsic_as("amdgcn.workitem.id.x", Ty::I32, &[]);
        let item = self.set_uniform(item, false);
        self.has_divergent_operand = false;
        let group = self.intrinsic_as("amdgcn.workgroup.id.x", Ty::I32, &[]);
        self.line(format!("%first = mul i32 {}, {}", group.text, self.group_size));
        self.line(format!("%id = add i32 %first, {}", item.text));
        let place_of_output = self.body.lines.len();
        self.kernel_areas(&item, &group);
        if (self.has(Features::KERNELS | Features::TAIL_CALLS) || floats != Floats::Free)
            && let Some(latest) = self.callable().pop()
        {
            self.call_to(&latest);
        }
        self.statements(statements);
        self.observe_unused(0);

        let stride = self.output_bytes.next_multiple_of(memory::AREA_BYTES);
        let output = format!(
            "  %out = getelementptr inbounds [{stride} x i8], ptr addrspace(1) %results, i32 %id"
        );
        self.body.lines.insert(place_of_output, output);
        let noalias = self.random.of(&["", " noalias"]);
        let pointers = ["results", "in", "work"]
            .map(|name| format!("ptr addrspace(1){noalias} %{name}"))
            .join(", ");
        let attributes = self.attributes().to_owned() + &float_attributes;
        let has_whole_groups = self.is_unoptimised && self.random.percent(70);
        let attributes =
            attributes + if has_whole_groups { r#" "uniform-work-group-size"="true""# } else { "" };
        let text = format!(
            "define amdgpu_kernel void @{name}({pointers}{parameters}){attributes} {{\nentry:\n{}\n  ret void\n}}\n",
            self.body_text()
        );
        self.callees.truncate(shared_callees);
        Kernel { text, scalars, stride }
    }

    pub(super) fn program(mut self) -> Program {
        if self.has(Features::FLOAT_ATTRIBUTES) && self.random.percent(35) {
            self.denormals = self.random.of(&FLUSHING_MODES);
        }
        if self.has(Features::CALLS | Features::TAIL_CALLS) {
            let least = 1 + u32::from(self.has(Features::TAIL_CALLS));
            (0..self.random.between(least, 2)).for_each(|_| self.callee(None));
        }
        let count = self.random.of(&[4, 10, 20, 30, 50]);
        let Kernel { text, scalars, stride } = self.kernel("main", count);
        let mut kernels = vec![text];
        // These never run, but they decide where the LDS lies, and what the functions may assume.
        for other in 0..if self.has(Features::KERNELS) { self.random.between(1, 2) } else { 0 } {
            let text = self.kernel(&format!("other{other}"), 3).text;
            kernels.insert(self.random.of(&[0, kernels.len()]), text);
        }
        let globals = self.globals.iter().fold(String::new(), |text, global| text + global + "\n");
        let text =
            format!("target triple = \"amdgcn-amd-amdhsa\"\n\n{globals}\n{}", kernels.join("\n"));

        let groups = self.random.between(1, 2);
        let items = groups * self.group_size;
        let results = Argument::Buffer {
            size: u64::from(stride * items).max(1),
            init: Vec::new(),
            expect: None,
        };
        let buffers = [
            results,
            Argument::buffer(self.input_bytes()),
            Argument::buffer(self.work_bytes(items)),
        ];
        Program {
            text,
            launch: Launch::new(
                "main",
                groups,
                self.group_size,
                buffers.into_iter().chain(scalars).collect(),
            ),
        }
    }
}
