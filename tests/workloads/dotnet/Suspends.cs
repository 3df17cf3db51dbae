// Calls each async method of Calls 20 times at once. An even call ends without suspending. An odd
// one waits at a gate that opens 50 ms after the last has begun, and then the fifth throws. It
// prints the sum of the results, and whether AsyncLocals kept their values.
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

class Calls<TOwner>
{
    public static readonly TaskCompletionSource Gate = new();
    public static readonly AsyncLocal<int> Ambient = new();

    public async Task<int> WithResult(int n)
    {
        Ambient.Value = n;
        if (n % 2 == 1) await Gate.Task;
        if (n % 2 == 1) await Task.Yield();
        return Suspends.Check(Ambient.Value); // the last line
    }

    public async Task Without(int n)
    {
        if (n % 2 == 1) await Gate.Task.ConfigureAwait(false);
        Suspends.Check(n);
    }

    public static async ValueTask<T> Generic<T>(int n, T item)
    {
        try
        {
            if (n % 2 == 1) await Gate.Task;
            Suspends.Check(n);
            return item;
        }
        finally
        {
            if (n % 2 == 1) await Task.Yield();
        }
    }

    public static async ValueTask Light(int n)
    {
        if (n % 2 == 1) await Gate.Task;
        Suspends.Check(n);
    }

    public static async void Forgotten() => await Task.Yield();
}

static class Suspends
{
    static int sum;

    public static int Check(int n)
    {
        if (n == 5) throw new FormatException("five");
        Interlocked.Add(ref sum, n);
        return n * 10;
    }

    static void Main()
    {
        var calls = new Calls<Uri>();
        var tasks = new List<Task>();
        for (int n = 0; n < 20; n++)
        {
            tasks.AddRange([calls.WithResult(n), calls.Without(n), Calls<Uri>.Light(n).AsTask(),
                            Calls<Uri>.Generic(n, "word").AsTask(), Calls<Uri>.Generic(n, 1.5).AsTask()]);
        }
        Thread.Sleep(50);
        Calls<Uri>.Gate.SetResult();
        int failed = Task.WhenAll(tasks).ContinueWith(all => all.Exception.InnerExceptions.Count).Result;
        Console.WriteLine($"RESULT sum={sum} failed={failed} ambient={Calls<Uri>.Ambient.Value}");
    }
}
