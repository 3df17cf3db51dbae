// Runs each line that ends in a comment with "line:" once, with the values that the code shows.
// Then it prints the stack trace of an exception that has passed through several kinds of code.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

class Variables
{
    static string shop;
    readonly int rate = 3;

    public string Owner { get; } = "Ada";

    static void Main()
    {
        shop = "corner";
        var self = new Variables();
        self.Plain(5, "tea");
        self.Later(6).Wait();
        self.Captures(7);
        self.WithLocalFunction(8);
        self.AsyncLambda(9).Wait();
        foreach (int number in self.Numbers(10)) Use(number);
        new Pair { Left = 11 }.Shift(12);
        Generic("word");
        Generic(13);
        int count = 14;
        References(ref count, [15, 16]);
        Guarded(17);
        try
        {
            Failing.Start(2).GetAwaiter().GetResult();
        }
        catch (InvalidOperationException error)
        {
            Console.WriteLine(error.StackTrace);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Use<T>(T value) { }

    void Plain(int count, string name)
    {
        int total = count * rate;
        int fleeting = total + 1;
        Use(fleeting); // line: fleeting
        for (int index = 4; index < 5; index++)
        {
            Use(total + index); // line: plain
        }
        // line: empty
        Use(total); // line: after the loop
    }

    async Task Later(int count)
    {
        int kept = count + 1;
        await Task.Yield();
        int fresh = kept * rate;
        Use(kept + count + fresh); // line: async
        Use(count + fresh);
        for (int turn = 1; turn < 2; turn++) await Task.Yield();
        for (long turn = 5; turn < 6; turn++)
        {
            await Task.Yield();
            Use(turn); // line: second turn
        }
    }

    void Captures(int count)
    {
        int outer = count * 2;
        count++;
        for (int turn = 0; turn < 1; turn++)
        {
            int inner = turn + 20;
            Func<int, int> add = given =>
            {
                return given + inner + outer + count + rate; // line: lambda
            };
            Use(add(1)); // line: captured
            Use(turn + inner);
        }
    }

    void WithLocalFunction(int count)
    {
        int doubled = count * 2;
        Use(Add(1));

        int Add(int given)
        {
            return given + doubled + count + rate; // line: local function
        }
    }

    Task AsyncLambda(int count)
    {
        Func<int, Task> run = async given =>
        {
            int sum = given + count;
            await Task.Yield();
            Use(sum + given + rate); // line: async lambda
        };
        return run(1);
    }

    IEnumerable<int> Numbers(int first)
    {
        int next = first + rate;
        yield return first;
        yield return next; // line: iterator
    }

    struct Pair
    {
        public int Left;

        public void Shift(int by)
        {
            var before = this;
            Left += by;
            Use(by + before.Left); // line: struct
            Use(by - before.Left);
        }
    }

    static void Generic<T>(T item)
    {
        List<T> items = [item];
        Use((item, items)); // line: generic
        Use((item, items));
    }

    static void References(ref int count, ReadOnlySpan<int> numbers)
    {
        ref readonly int last = ref numbers[1];
        Use(count + last); // line: references
        Use(last + shop);
    }

    static void Guarded(int count)
    {
        try
        {
            throw new FormatException("bad");
        }
        catch (FormatException error) when (count > 0)
        {
            Use(error); // line: catch
            Use(error);
        }
        finally
        {
            Use(count); // line: finally
        }
    }
}

static class Failing
{
    static int depth;

    public static async Task Start(int kind)
    {
        depth = 1;
        await Task.Yield();
        depth = 2;
        Choose(kind);
    }

    static void Choose(int kind)
    {
        switch (kind)
        {
            case 0: return;
            case 1: depth = 0; break;
            case 2:
                depth = 3;
                Clean<string>(null);
                break;
        }
        depth--;
    }

    static void Clean<T>(T item)
    {
        try
        {
            depth = 4; // line: failing
            if (item == null)
                throw new InvalidOperationException();
            depth = 5;
        }
        finally
        {
            depth--;
        }
    }
}
