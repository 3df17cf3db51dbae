// For each line "BURSTS CALLS PAUSE_MS" on stdin, calls Work in bursts, and answers with the
// nanoseconds that a call took in the median burst.
using System;
using System.Diagnostics;
using System.Threading;

static class Calls
{
    static long state = 1;

    static long Work(long value, int round) => (value ^ value >>> 29) * 0x2545f4914f6cdd1d + round;

    static double Burst(int calls)
    {
        long value = state;
        long start = Stopwatch.GetTimestamp();
        for (int round = 0; round < calls; round++) value = Work(value, round);
        long took = Stopwatch.GetTimestamp() - start;
        state = value;
        return 1e9 * took / Stopwatch.Frequency / calls;
    }

    static void Main()
    {
        Burst(1);
        Console.WriteLine("READY");
        while (Console.ReadLine() is string line)
        {
            int[] numbers = Array.ConvertAll(line.Split(' '), int.Parse);
            var times = new double[numbers[0]];
            for (int index = 0; index < times.Length; index++)
            {
                times[index] = Burst(numbers[1]);
                Thread.Sleep(numbers[2]);
            }
            Array.Sort(times);
            Console.WriteLine("ANSWER " + times[times.Length / 2]);
        }
    }
}
