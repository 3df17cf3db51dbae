// Usage: Probed, with lines "REQUEST N" on stdin. Each is answered with "ANSWER result".
// Truth: nothing runs but for a request, which makes the calls that Serve shows. Probed.java makes
// the same calls with the same values.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

static class Probed
{
    enum Colour { Red, Green }

    class Order
    {
        public string id;
        public List<int> items = new();
        public Dictionary<string, int> prices = new();
        public Colour colour;
        public double weight;
        public Order parent = null;
    }

    class Account
    {
        long balance;

        public void Deposit(long amount)
        {
            balance += amount;
        }

        public long Read()
        {
            return balance;
        }
    }

    static class Late
    {
        public static int Twice(int number)
        {
            return 2 * number;
        }
    }

    public static string shop;
    static readonly Account account = new();

    // Without it, the statics would be set only on their first use.
    static Probed() => shop = "corner";

    static int Add(int left, int right)
    {
        return left + right;
    }

    static int Check(int number)
    {
        if (number % 10 == 0) throw new InvalidOperationException("bad " + number);
        return number;
    }

    static void Nap(int millis)
    {
        Thread.Sleep(millis);
    }

    static string Describe(Order order)
    {
        return order.items.Count > 150 ? null : order.id;
    }

    static string Echo(string text)
    {
        return text;
    }

    static int Total(int[] prices)
    {
        int sum = 0;
        for (int index = 0; index < prices.Length; index++)
        {
            sum += prices[index] * (sum + 1); // adding
        }
        return sum;
    }

    static int Stages(int millis)
    {
        int result = Add(millis, 1); // first
        if (millis > 0) // choosing
        {
            Nap(millis); // napping
        }
        return Add(result, millis); // last
    }

    // After an attach, .NET does not say what it has inlined.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ViaLeft(int path) => 1 + ((path & 2) == 0 ? Add(path, 0) : ViaInner(path));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ViaRight(int path) => 1 + ((path & 2) == 0 ? Add(path, 0) : ViaInner(path));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ViaInner(int path) => Add(path, 0) + 1;

    // The two low bits of Add's first argument tell its callers.
    static int Wander(int count)
    {
        int dice = 1;
        for (int round = 0; round < count; round++)
        {
            dice = dice * 1103515245 + 12345;
            int path = dice >>> 16;
            dice += (path & 1) == 0 ? ViaLeft(path) : ViaRight(path);
            if (round % 200 == 0) Thread.Sleep(1);
        }
        return count;
    }

    static Order NewOrder(int size)
    {
        var order = new Order { id = "order-" + size, weight = size / 4.0 };
        for (int item = 0; item < size; item++) order.items.Add(item);
        order.prices["tea"] = size;
        order.colour = size % 2 == 0 ? Colour.Red : Colour.Green;
        return order;
    }

    static long AddAll(int count)
    {
        long sum = 0;
        for (int number = 0; number < count; number++) sum += Add(number, 1);
        return sum;
    }

    static string CheckAll(int count)
    {
        int failures = 0;
        string last = "";
        for (int number = 1; number <= count; number++)
        {
            try
            {
                Check(number);
            }
            catch (Exception failure)
            {
                failures++;
                last = failure.GetType().Name + " " + failure.Message;
            }
        }
        return failures + " " + last;
    }

    static int AddOnThreads(int count)
    {
        var threads = new Thread[4];
        for (int index = 0; index < threads.Length; index++)
        {
            threads[index] = new Thread(() => AddAll(count));
            threads[index].Start();
        }
        foreach (Thread thread in threads) thread.Join();
        return threads.Length * count;
    }

    static object Serve(string request, int number)
    {
        switch (request)
        {
            case "add":
                return AddAll(number);
            case "threads":
                return AddOnThreads(number);
            case "wander":
                return Wander(number);
            case "check":
                return CheckAll(number);
            case "nap":
                long start = Stopwatch.GetTimestamp();
                Nap(number);
                return Stopwatch.GetElapsedTime(start).Ticks * 100;
            case "describe":
                for (int size = 0; size < number; size++) Describe(NewOrder(size));
                return number;
            case "echo":
                return Echo("größer \U0001F525\n\u001b[31m\"" + new string('x', number)).Length;
            case "total":
                return Total(new[] { 1, 2, number });
            case "stages":
                return Stages(number);
            case "deposit":
                account.Deposit(number);
                return account.Read();
            case "late":
                return Late.Twice(number);
            default:
                throw new ArgumentException(request);
        }
    }

    static void Main()
    {
        NewOrder(1);
        Console.WriteLine("READY");
        while (Console.ReadLine() is string line)
        {
            string[] words = line.Split(' ');
            Console.WriteLine("ANSWER " + Serve(words[0], int.Parse(words[1])));
        }
    }
}
