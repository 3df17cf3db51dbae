// Reads and writes fields of each kind, with the values that the code shows, and prints what they
// hold in the end.
using System;
using System.Threading;

class Account
{
    public const int Limit = 9;
    public static long Opened;
    [ThreadStatic] public static int Depth;

    public string Name = "first";
    public volatile int Flag;
    public int Shared;
    public Point Home;

    public int Balance { get; set; }
}

class Savings : Account { }

struct Point
{
    public int X, Y;
}

class Box<T>
{
    public static T Last;
    public T Item;
}

static class Fields
{
    static void Main()
    {
        var account = new Savings();
        account.Balance = 10;
        account.Balance += 5;
        Account.Opened = 1L << 40;
        Account.Opened++;
        Account.Depth = 2;
        account.Name = "second";
        account.Flag = 1;

        var point = new Point { Y = 2 };
        point.X = 1;
        account.Home = point;
        account.Home.X = 3;
        int copied = Copy(account.Home).X;

        new Box<string>().Item = "word";
        new Box<double>().Item = 1.5;
        Box<Point>.Last = point;

        account.Shared = 1;
        Count(account);
        typeof(Account).GetField("Shared").SetValue(account, account.Shared + 10);
        account.Shared = 20;

        Move();
        try
        {
            Rename(null);
        }
        catch (NullReferenceException)
        {
            Console.WriteLine($"{account.Balance} {Account.Opened} {account.Name} {copied} {account.Shared}");
        }
    }

    static Point Copy(Point point) => point;
    static void Count(Account account) => Interlocked.Increment(ref account.Shared);
    static void Rename(Account account) => account.Name = "never";

    // This field is of another assembly, which is reached through a third.
    static void Move()
    {
        var vector = new System.Numerics.Vector2(1, 2);
        vector.Y = 7;
        GC.KeepAlive(vector);
    }
}
