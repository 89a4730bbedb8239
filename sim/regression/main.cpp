// Runs harness.v under cocotb. cocotb's own main loop looks for callbacks several times in each
// half cycle, which costs far more than the core does. This one only looks between bursts.
#include "Vtop.h"
#include "verilated_vpi.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

extern "C" void vlog_startup_routines_bootstrap();  // loads cocotb

static void serve_cocotb(Vtop& top) {
    VerilatedVpi::callCbs(cbNextSimTime);
    VerilatedVpi::callTimedCbs();
    do {
        VerilatedVpi::clearEvalNeeded();
        while (VerilatedVpi::callValueCbs()) {}
        VerilatedVpi::callCbs(cbReadWriteSynch);
        VerilatedVpi::doInertialPuts();
        top.eval();
    } while (VerilatedVpi::evalNeeded());
    VerilatedVpi::callCbs(cbReadOnlySynch);
}

int main(int argc, char** argv) {
    VerilatedContext context;
    context.commandArgs(argc, argv);
    context.fatalOnVpiError(false);
    context.threads(1);
    Vtop top{&context, ""};
#if VM_TRACE
    VerilatedVcdC waveform;
    context.traceEverOn(true);
    top.trace(&waveform, 99);
    waveform.open("waveform.vcd");
#endif
    top.clk = 0;
    top.eval();
    vlog_startup_routines_bootstrap();
    VerilatedVpi::callCbs(cbStartOfSimulation);

    while (!context.gotFinish()) {
        if (!top.busy) serve_cocotb(top);
        context.timeInc(5);
        top.clk = !top.clk;
        top.eval();
#if VM_TRACE
        if (top.recording) waveform.dump(context.time());
#endif
    }

    top.final();
    VerilatedVpi::callCbs(cbEndOfSimulation);
#if VM_COVERAGE
    context.coveragep()->write();
#endif
    return context.errorCount() > 0;
}
