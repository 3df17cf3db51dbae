// Restless: collects without a break.
// Usage: Restless THOUSANDS
// Truth: it holds that many thousand objects, and is stopped for their collection nearly all the
// time, until it gets a line. It ends with its input.
using System;
using System.Threading;

static class Restless
{
    static object[] held;
    static volatile bool calm;

    static void Collect()
    {
        for (int i = 0; !calm; i = (i + 1) % held.Length)
        {
            held[i] = new byte[i % 8 == 0 ? 110_000 : 8];
            GC.Collect();
            held[i] = new object();
        }
    }

    static void Main(string[] args)
    {
        held = new object[int.Parse(args[0]) * 1000];
        for (int i = 0; i < held.Length; i++) held[i] = new object();
        var input = Console.OpenStandardInput();
        Console.WriteLine("READY");
        new Thread(Collect) { IsBackground = true }.Start();
        while (input.ReadByte() >= 0) calm = true;
    }
}
