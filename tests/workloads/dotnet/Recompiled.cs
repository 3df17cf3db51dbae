// Recompiled: the kinds of .NET method that a probe must be compiled into.
// Usage: Recompiled, and then on each line of stdin a method of this class and a count.
// Truth: a command calls what it is named after that many times, and prints "ANSWER text".
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

public static class Small
{
    public static string Place;

    [MethodImpl(AggressiveInlining)]
    public static int Twice(int x)
    {
        if (x < 0) Look();
        return 2 * x;
    }

    [MethodImpl(NoInlining | AggressiveOptimization)]
    public static int Inliner(int x) => Twice(x) + 1;

    [MethodImpl(AggressiveInlining)]
    static int Between(int x) => Twice(x);

    [MethodImpl(NoInlining | AggressiveOptimization)]
    public static int FarInliner(int x) => Between(x) + 1;

    [MethodImpl(NoInlining)]
    static void Look()
    {
        var frame = new StackFrame(1);
        Place = $"{frame.GetMethod().Name}+{frame.GetNativeOffset()}";
    }
}

public class Box<T>
{
    static int made;
    public T Item;

    public Box(T item) { Item = item; made++; }
    public T Work(T other) => other;
    public static U Pick<U>(U one) => one;
    public async Task<T> Later() { await Task.Yield(); return Item; }
}

public static class Slow
{
    public static async Task<int> Sum(int x)
    {
        await Task.Delay(30);
        if (x % 10 == 9) throw new InvalidOperationException("nine");
        await Task.Yield();
        return x + 1;
    }

    public static async ValueTask<int> Maybe(int x)
    {
        if (x % 2 == 1) await Task.Yield();
        return x;
    }

    public static async void Forget() => await Task.Yield();
}

public class Guest
{
    public string Name = "guest";
    public static int Visit(int x) => x + 1;
}

public enum Colour : sbyte { Red = -1, Green = 1 }
public struct Pair { public int Left; public string Right; }
public class Item { public long Id = 7; }

public class Order : Item
{
    static int limit = 5;
    static string Region { get; } = "north";
    public Colour Colour = Colour.Red;
    public Pair Pair = new() { Left = 1, Right = "r" };
    public int? Maybe = 3;
    public decimal Price { get; set; } = 19.99m;

    public int Ship(int count) => count + limit + Region.Length;
}

public static unsafe class Takes
{
    public static void Numbers(bool a, char b, sbyte c, ulong d, float e, double f, nint g) { }
    public static void Structs(Colour a, Colour b, int? c, int? d, Pair e, (int, string) f) { }
    public static void Spelled(decimal a, decimal b, Guid c, DateTime d) { }
    public static void Objects(string a, object b, Order c, Exception d, object e) { }
    public static void Lists(int[] a, List<string> b, Dictionary<string, int> c, Pair[] d) { }
    public static void Refs(ref int a, out string b, in Pair c, Span<short> d, ReadOnlySpan<char> e) => b = "set";
    public static void Wild(ref int a, ref string b, Span<int> c, Span<string> d, ref string e) { }
    public static int Churn(List<Order> orders, string name) => orders.Count + name.Length;
    [DllImport("libc")] public static extern int getpid();
}

public static class Gate
{
    public static readonly SemaphoreSlim Entered = new(0), Open = new(0);

    public static int Wait(int x) { Entered.Release(); Open.Wait(); return x + 1; }
    public static async Task<int> WaitAsync(int x) { Entered.Release(); await Open.WaitAsync(); return x + 1; }

    public static int Dive(int depth)
    {
        if (depth == 0) Fail();
        return Dive(depth - 1) + 1; // dives
    }

    static void Fail() => throw new FormatException("deep");

    public static int Steps(int x)
    {
        int sum = Math.Abs(x); // first
        if (x > 100) // second
            sum = Math.Abs(sum + 1);
        Thread.Sleep(30); // sleeps
        return sum; // last
    }
}

public static class Recompiled
{
    static readonly List<Task<int>> waiting = new();

    // Without optimisation it inlines nothing, so the methods' own code runs.
    [MethodImpl(NoOptimization)]
    static long Repeat(int count, Func<int, int> call)
    {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += call(i);
        return sum;
    }

    static object Inlined(int count) => Repeat(count, Small.Inliner);
    static object Where(int count) { Small.Inliner(-1); return Small.Place; }
    static object WhereFar(int count) { Small.FarInliner(-1); return Small.Place; }

    // The precompiled DaysInMonth has inlined IsLeapYear, and Complex.Add its operator.
    static object Precompiled(int count)
    {
        Func<int, int, int> days = DateTime.DaysInMonth;
        return Repeat(count, i => days(i + 1, 2));
    }

    static object Late(int count)
    {
        Func<Complex, Complex, Complex> add = Complex.Add;
        return Repeat(count, i => (int)add(i, 1).Real);
    }

    static object Generic(int count)
    {
        var uri = new Uri("urn:a");
        return Repeat(count, i => new Box<string>("s").Work("text").Length)
            + Repeat(2 * count, i => new Box<Uri>(uri).Work(uri) == uri ? 1 : 0)
            + Repeat(3 * count, i => new Box<int>(i).Work(i))
            + Repeat(count, i => Box<string>.Pick(uri) == uri ? Box<Uri>.Pick(i) : 0)
            + Repeat(count, i => new Box<string>("s").Later().Result.Length + new Box<int>(i).Later().Result);
    }

    static object Async(int count)
    {
        var tasks = Enumerable.Range(0, count).Select(Slow.Sum).ToArray();
        Task.WhenAll(tasks).ContinueWith(_ => { }).Wait();
        return tasks.Sum(task => task.IsFaulted ? 0 : task.Result) + Repeat(count, i => Slow.Maybe(i).AsTask().Result);
    }

    [MethodImpl(NoInlining)]
    static WeakReference Visit()
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var guest = context.LoadFromAssemblyPath(typeof(Guest).Assembly.Location).GetType(nameof(Guest));
        guest.GetMethod("Visit").Invoke(null, new object[] { 1 });
        var box = Activator.CreateInstance(typeof(Box<>).MakeGenericType(guest), new object[] { null });
        box.GetType().GetMethod("Work").Invoke(box, new[] { Activator.CreateInstance(guest) });
        context.Unload();
        return new WeakReference(context);
    }

    static object Collectible(int count)
    {
        var contexts = new List<WeakReference>();
        for (int i = 0; i < count + 100 && (i < count || contexts.Any(context => context.IsAlive)); i++)
        {
            if (i < count) contexts.Add(Visit());
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        return $"alive={contexts.Count(context => context.IsAlive)}";
    }

    [MethodImpl(NoOptimization)]
    static object Values(int count)
    {
        var pair = new Pair { Left = 4, Right = "four" };
        int number = 5;
        Takes.Numbers(true, 'é', -3, ulong.MaxValue, 0.5f, -1e100, -9);
        Takes.Structs(Colour.Red, (Colour)5, 6, null, pair, (8, "eight"));
        Takes.Spelled(-19.99m, decimal.MaxValue, new Guid("01234567-89ab-cdef-0123-456789abcdef"),
            new DateTime(2024, 2, 29, 13, 5, 9, DateTimeKind.Utc));
        Takes.Objects("naïve 😀", 42, new Order(), new ArgumentException("bad"), null);
        Takes.Lists(new[] { 1, 2 }, new() { "a", null }, new() { ["k"] = 1 }, new[] { pair });
        Takes.Refs(ref number, out _, pair, stackalloc short[] { -1, 2 }, "letters".AsSpan(1, 3));
        return "";
    }

    [MethodImpl(NoOptimization)]
    static unsafe object Wild(int count)
    {
        long* junk = stackalloc long[] { 0x1008, 0 };
        junk[1] = (long)junk;
        Takes.Wild(ref Unsafe.NullRef<int>(), ref Unsafe.AsRef<string>((void*)0x1000), new Span<int>((void*)0x1000, 1),
            MemoryMarshal.CreateSpan(ref Unsafe.AsRef<string>(junk), 1), ref Unsafe.AsRef<string>(junk + 1));
        return "";
    }

    static object Ship(int count) => Repeat(count, new Order().Ship);
    static object Dive(int count) => Gate.Dive(count);
    static object Steps(int count) => Repeat(count, Gate.Steps);

    static object Churn(int count)
    {
        long total = 0;
        var threads = Enumerable.Range(0, 3).Select(_ => new Thread(() => Interlocked.Add(ref total, Repeat(count, i =>
        {
            if (i % 500 == 0) GC.Collect(0);
            return Takes.Churn(new() { new Order { Id = i } }, i.ToString());
        })))).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        return total;
    }

    static object Storm(int count)
    {
        for (int i = 0; i < count; i++)
            new Thread(() => { while (true) Generic(10); }) { IsBackground = true }.Start();
        return "";
    }

    static object Enter(int count)
    {
        waiting.Add(Task.Factory.StartNew(() => Gate.Wait(count), TaskCreationOptions.LongRunning));
        waiting.Add(Gate.WaitAsync(count));
        for (int i = 0; i < 2; i++) Gate.Entered.Wait();
        return "";
    }

    static object Leave(int count)
    {
        Gate.Open.Release(waiting.Count);
        int sum = waiting.Sum(task => task.Result);
        waiting.Clear();
        return sum;
    }

    static void Main()
    {
        Console.WriteLine("READY");
        while (Console.ReadLine()?.Split(' ') is [var name, var count])
        {
            var command = typeof(Recompiled).GetMethod(name, BindingFlags.NonPublic | BindingFlags.Static)
                .CreateDelegate<Func<int, object>>();
            object answer;
            try { answer = command(int.Parse(count)); }
            catch (Exception e) { answer = $"{e.GetType()}: {e.Message}"; }
            Console.WriteLine($"ANSWER {answer}");
        }
    }
}
