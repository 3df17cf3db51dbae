// C# makes no tail calls. Each chain here is far deeper than a stack, and prints its result.
module TailCalls

let depth = 200_000

let rec even n = if n = 0 then true else odd (n - 1)
and odd n = if n = 0 then false else even (n - 1)

// The second takes more arguments than the first, some of them on the stack.
let rec narrow<'T> (item: 'T) n : 'T = if n = 0 then item else wide item n 1L 2.0 "" 4L 5L 6L 7L
and wide<'T> (item: 'T) (n: int) (a: int64) (_: float) (_: string) (_: int64) (_: int64) (_: int64) (_: int64) : 'T =
    narrow item (n - int a)

[<AbstractClass>]
type Player<'T>() =
    abstract Play: Player<'T> * 'T * int -> 'T

type Passer<'T>() =
    inherit Player<'T>()
    override this.Play(other, ball, n) = if n = 0 then ball else other.Play(this, ball, n - 1)

[<EntryPoint>]
let main _ =
    let show (value: obj) = System.Console.WriteLine("GIVES " + value.ToString())
    show (even depth)
    show (narrow "word" depth)
    show (narrow 1.5m depth)
    show (Passer<string>().Play(Passer<string>(), "ball", depth))
    0
