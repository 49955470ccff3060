//! Builds a kernel without any text, compiles it, and prints its assembly and resource use.

use wavec::ir::{Builder, Intrinsic, Module, Type};
use wavec::{FileType, Options};

/// `data[i] *= factor`, for each work-item `i` of one group.
fn scale_kernel() -> Module {
    let mut module = Module::new();
    let mut b = Builder::kernel(&mut module, "scale", &[Type::GLOBAL_PTR, Type::F32]);
    let item = b.intrinsic(Intrinsic::WorkitemIdX, Type::I32, &[]);
    let address = b.gep(Type::F32, b.arg(0), &[item]);
    let value = b.load(Type::F32, address);
    let scaled = b.fmul(value, b.arg(1));
    b.store(address, scaled);
    b.ret(None);
    module
}

fn main() -> Result<(), wavec::Error> {
    let mut options = Options::new("gfx1100");
    options.file_type = FileType::Assembly;
    let output = wavec::compile(&scale_kernel(), &options)?;
    println!("{}", String::from_utf8_lossy(&output.bytes));
    println!("{:#?}", output.kernels[0]);
    Ok(())
}
