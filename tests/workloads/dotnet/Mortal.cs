// Usage: Mortal, and then "exit", "halt", "exec", "grow" or "return" on stdin.
// Truth: the first three end with code 7. "grow" fills 600 MB outside the heap, a little at a time.
using System;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Mortal
{
    [DllImport("libc")] static extern void _exit(int code);
    [DllImport("libc")] static extern int execv(string path, string[] words);

    static void Main()
    {
        Console.WriteLine($"RESULT pid={Environment.ProcessId}\nREADY");
        string word = Console.ReadLine();
        if (word == "exit") Environment.Exit(7);
        if (word == "halt") _exit(7);
        if (word == "exec") execv("/bin/sh", new[] { "sh", "-c", "sleep 0.2; exit 7", null });
        for (int i = 0; word == "grow" && i < 300; i++)
        {
            NativeMemory.Fill(NativeMemory.Alloc(2 << 20), 2 << 20, 1);
            Thread.Sleep(15);
        }
    }
}
