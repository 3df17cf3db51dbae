// Writes Go's own profiles of itself into the current folder, as NAME.pprof.
// Truth: on the CPU, main.three and main.one call main.spin, which is inlined, at 3:1, each under a
// label "thread" of its own name. main.keep holds 64 MB, and main.waste has dropped 256 MB.
// main.wait waits 5 times for a mutex that main.hold has for 20 ms. Seven goroutines are in main.idle.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var (
	state   uint64
	kept    = make([][]byte, 0, 1024) // It never grows, so keep allocates one size.
	dropped []byte
	mutex   sync.Mutex
)

func spin(n int) {
	for i := 0; i < n; i++ {
		state = state*31 + 1
	}
}

//go:noinline
func three(context.Context) { spin(3_000_000) }

//go:noinline
func one(context.Context) { spin(1_000_000) }

//go:noinline
func keep() { kept = append(kept, make([]byte, 64<<10)) }

//go:noinline
func waste() { dropped = make([]byte, 64<<10) }

//go:noinline
func wait(done chan bool) {
	mutex.Lock()
	done <- true
	mutex.Unlock()
}

//go:noinline
func hold() {
	done := make(chan bool)
	mutex.Lock()
	go wait(done)
	time.Sleep(20 * time.Millisecond)
	mutex.Unlock()
	<-done
}

//go:noinline
func idle() { select {} }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name + ".pprof")
	check(err)
	return file
}

func main() {
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	for i := 0; i < 7; i++ {
		go idle()
	}
	check(pprof.StartCPUProfile(create("cpu")))
	for i := 0; i < 300; i++ {
		pprof.Do(context.Background(), pprof.Labels("thread", "three"), three)
		pprof.Do(context.Background(), pprof.Labels("thread", "one"), one)
	}
	pprof.StopCPUProfile()
	for i := 0; i < 1024; i++ {
		keep()
		for j := 0; j < 4; j++ {
			waste()
		}
	}
	for i := 0; i < 5; i++ {
		hold()
	}
	runtime.GC()
	for _, name := range []string{"heap", "mutex", "block", "goroutine"} {
		check(pprof.Lookup(name).WriteTo(create(name), 0))
	}
}
