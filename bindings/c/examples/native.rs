//! Times the calls of a record as typed Rust calls, for `scripts/bench-bindings.sh` to set the bindings beside.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use footpath::Navigator;
use footpath::prost::Message;

fn sized<'a>(record: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(record.split_off(..4)?.try_into().ok()?);
    record.split_off(..length as usize)
}

fn microseconds<Q: Message + Default, A>(
    request: &[u8],
    repeats: u32,
    call: impl Fn(&Q) -> A,
) -> Result<f64, Box<dyn Error>> {
    let (request, started) = (Q::decode(request)?, Instant::now());
    (0..repeats).for_each(|_| drop(black_box(call(&request))));
    Ok(started.elapsed().as_secs_f64() * 1e6 / f64::from(repeats))
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, repeats] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: native RECORD REPEATS".into());
    };
    let (bytes, repeats, navigator) = (std::fs::read(path)?, repeats.parse()?, Navigator::new());
    let (record, mut times) = (&mut &bytes[..], [const { Vec::new() }; 3]);
    while let (Some(method), Some(request), Some(_), Some(_)) =
        (sized(record), sized(record), record.split_off(..4), sized(record))
    {
        let method = str::from_utf8(method)?;
        match navigator.call(method, request).map(|_| method) {
            Ok("MoveAlong") => {
                times[0].push(microseconds(request, repeats, |request| navigator.move_along(request))?)
            }
            Ok("Route") => times[1].push(microseconds(request, repeats, |request| navigator.route(request))?),
            Ok("Steer") => times[2].push(microseconds(request, repeats, |request| navigator.steer(request))?),
            _ => {}
        }
    }
    let means = times.map(|all| format!("{:.1}", all.iter().sum::<f64>() / all.len() as f64));
    println!("| Rust, typed | {} |", means.join(" | "));
    Ok(())
}
