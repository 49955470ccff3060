//! Integer division against the host's, with the reciprocal as far off as the hardware may be.

use wavec_sim::{Argument, Launch, Simulator};

const GROUP_SIZE: usize = 256;

/// Stores the unsigned and signed quotient and remainder of each pair. `divisor` is `%d`, or a
/// constant that replaces it.
fn kernel(bits: u32, divisor: &str) -> String {
    let results = ["udiv", "urem", "sdiv", "srem"].into_iter().enumerate().map(|(index, op)| {
        let n = if op.starts_with('s') { "%safe" } else { "%n" };
        format!(
            "%{op} = {op} i{bits} {n}, {divisor}
             %{op}.wide = zext i{bits} %{op} to i256
             %{op}.out = trunc i256 %{op}.wide to i128
             %{op}.at = getelementptr [4 x i128], ptr addrspace(1) %out, i32 %i, i32 {index}
             store i128 %{op}.out, ptr addrspace(1) %{op}.at\n"
        )
    });
    format!(
        "define amdgpu_kernel void @divide(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
           %group = call i32 @llvm.amdgcn.workgroup.id.x()
           %item = call i32 @llvm.amdgcn.workitem.id.x()
           %first = mul i32 %group, {GROUP_SIZE}
           %i = add i32 %first, %item
           %n.at = getelementptr [2 x i128], ptr addrspace(1) %in, i32 %i, i32 0
           %d.at = getelementptr [2 x i128], ptr addrspace(1) %in, i32 %i, i32 1
           %n = load i{bits}, ptr addrspace(1) %n.at
           %d = load i{bits}, ptr addrspace(1) %d.at
           %negates = icmp eq i{bits} {divisor}, -1
           %odd = or i{bits} %n, 1
           %safe = select i1 %negates, i{bits} %odd, i{bits} %n
           {}
           ret void
         }}",
        results.collect::<String>()
    )
}

fn all_ones(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

fn expected(bits: u32, n: u128, d: u128) -> [u128; 4] {
    let signed = |number: u128| (number << (128 - bits)) as i128 >> (128 - bits);
    // The most negative number divided by -1 would overflow.
    let safe = signed(if signed(d) == -1 { n | 1 } else { n });
    [n / d, n % d, (safe / signed(d)) as u128, (safe % signed(d)) as u128]
        .map(|it| it & all_ones(bits))
}

fn check(bits: u32, divisor: &str, mut pairs: Vec<[u128; 2]>, seeds: u64) {
    pairs.resize(pairs.len().next_multiple_of(GROUP_SIZE), pairs[0]);
    let object =
        wavec::compile_text(kernel(bits, divisor), &wavec::Options::new("gfx1100")).unwrap();
    let input = pairs.iter().flatten().flat_map(|number| number.to_le_bytes()).collect();
    let arguments = vec![Argument::buffer(input), Argument::buffer(vec![0; 64 * pairs.len()])];
    let launch =
        Launch::new("divide", (pairs.len() / GROUP_SIZE) as u32, GROUP_SIZE as u32, arguments);
    for perturb in [None].into_iter().chain((0..seeds).map(Some)) {
        let options = wavec_sim::Options { perturb, ..Default::default() };
        let outcome = Simulator::load(&object.bytes).unwrap().run(&launch, &options).unwrap();
        let results = outcome.buffers.0[1].data.chunks(64);
        for (&[n, d], results) in pairs.iter().zip(results) {
            let results = results.chunks(16).map(|it| u128::from_le_bytes(it.try_into().unwrap()));
            assert_eq!(
                results.collect::<Vec<_>>(),
                expected(bits, n, d),
                "i{bits}: {n} and {d}, {perturb:?}"
            );
        }
    }
}

/// Numbers around each power of two and its negation, and some without a pattern.
fn edge_values(bits: u32) -> Vec<u128> {
    let powers =
        (0..bits).step_by(bits.div_ceil(32) as usize).chain([bits - 1]).map(|bit| 1u128 << bit);
    let around = |power: u128| {
        let scrambled = power | (0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835 % power);
        [power - 1, power, power + 1, power.wrapping_neg(), !power, scrambled]
    };
    powers.flat_map(around).map(|it| it & all_ones(bits)).filter(|&it| it != 0).collect()
}

/// Numerators on both sides of the largest and smallest multiples of `d`, signed and unsigned.
fn near_multiples(bits: u32, d: u128) -> impl Iterator<Item = [u128; 2]> {
    let limits = [all_ones(bits), all_ones(bits - 1), all_ones(bits) / 3, d];
    let multiples =
        limits.into_iter().flat_map(move |limit| [limit / d * d, (limit / d * d).wrapping_neg()]);
    let numerators = multiples.flat_map(|it| [it.wrapping_sub(1), it, it.wrapping_add(1)]);
    numerators.chain([all_ones(bits), 1 << (bits - 1)]).map(move |n| [n & all_ones(bits), d])
}

#[test]
fn every_pair_of_bytes() {
    check(8, "%d", (0..256).flat_map(|n| (1..256).map(move |d| [n, d])).collect(), 1);
}

#[test]
fn edge_values_and_near_multiples_at_each_width() {
    for bits in [16, 20, 21, 24, 32, 33, 64, 65, 128] {
        let pairs = edge_values(bits).into_iter().flat_map(|d| near_multiples(bits, d));
        check(bits, "%d", pairs.collect(), if bits > 64 { 1 } else { 3 });
    }
}

#[test]
fn constant_divisors() {
    for bits in [8, 16, 32, 64] {
        let awkward =
            [3, 7, 10, 14, 19, 641, 0x7fff_ffff, u128::MAX, u128::MAX - 6, 1 << (bits - 1)];
        for d in awkward.into_iter().chain(edge_values(bits).into_iter().step_by(17)) {
            let d = d & all_ones(bits);
            check(bits, &d.to_string(), near_multiples(bits, d).collect(), 0);
        }
    }
}
