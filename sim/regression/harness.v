// Drives gliaflow_core at the simulator's own speed. cocotb hands over a burst of words in a file,
// toggles `start`, and sleeps until `done` follows it.
`timescale 1ns / 1ns
// verilator coverage_off
`ifdef VERILATOR
module gliaflow_harness (input clk, output busy, output recording);  // see main.cpp
`else
module gliaflow_harness;
  wire busy, recording;
  reg clk = 0;
  always #5 clk = !clk;
`endif
  localparam FINISHED = 0, HUNG = 1, UNKNOWN = 2, WITHDRAWN = 3, SURPLUS = 4, IDLE_EARLY = 5;
  localparam CUT = 6, SETTLE = 8;

  // Set by cocotb.
  reg start /*verilator public_flat_rw*/ = 0;
  reg [7:0] resets /*verilator public_flat_rw*/ = 0;  // if not 0, begin a case with so long a reset
  reg [31:0] words /*verilator public_flat_rw*/ = 0;
  reg [31:0] replies /*verilator public_flat_rw*/ = 0;
  reg [31:0] patience /*verilator public_flat_rw*/ = 0;  // cycles to wait for the core
  reg [31:0] cut /*verilator public_flat_rw*/ = 0;  // if not 0, reset after so many cycles
  reg [31:0] seed /*verilator public_flat_rw*/ = 1;
  reg [7:0] source_stall /*verilator public_flat_rw*/ = 0;  // chances in 256
  reg [7:0] sink_stall /*verilator public_flat_rw*/ = 0;
  reg [7:0] hold /*verilator public_flat_rw*/ = 0;  // chance that the stalls stay as they are
  reg lazy /*verilator public_flat_rw*/ = 0;  // the sink is only ready once it has seen a word
  reg [15:0] next_mutant /*verilator public_flat_rw*/ = 0;
  reg [31:0] clips /*verilator public_flat_rw*/ = 0;  // flipped in the counter as the burst ends
  reg [127:0] windows /*verilator public_flat_rw*/ = 0;  // two ranges of cycles to record

  // Read by cocotb.
  reg done /*verilator public_flat_rw*/ = 0;
  reg [2:0] outcome /*verilator public_flat_rw*/ = 0;
  reg [31:0] ended /*verilator public_flat_rw*/ = 0;  // the burst's last cycle
  reg [31:0] moved /*verilator public_flat_rw*/ = 0;  // the last in which a word went in or out
  reg [31:0] taken /*verilator public_flat_rw*/ = 0;
  reg [31:0] received /*verilator public_flat_rw*/ = 0;
  reg [4:0] seen /*verilator public_flat_rw*/ = 0;  // see STREAM_EVENTS in coverage.py

  reg [31:0] cycle = 0;  // of the case
  reg [15:0] mutant = 0;  // the core reads these two, see backdoors.py
  reg [31:0] clip_flips = 0;
  reg rst = 1, s_axis_tvalid = 0, m_axis_tready = 0;
  reg [15:0] s_axis_tdata = 0;
  wire s_axis_tready, m_axis_tvalid, m_axis_tlast, idle;
  wire [15:0] m_axis_tdata;

  gliaflow_core dut (
      .clk(clk), .rst(rst), .idle(idle),
      .s_axis_tdata(s_axis_tdata), .s_axis_tvalid(s_axis_tvalid), .s_axis_tready(s_axis_tready),
      .m_axis_tdata(m_axis_tdata), .m_axis_tvalid(m_axis_tvalid), .m_axis_tready(m_axis_tready),
      .m_axis_tlast(m_axis_tlast)
  );

  reg running = 0, source_stalled = 0, sink_stalled = 0, waiting = 0;
  reg [7:0] resetting = 0;
  reg [16:0] waited_for = 0;
  reg [15:0] word = 0;
  reg [31:0] noise = 1, elapsed = 0, quiet = 0, settled = 0, blocked = 0;
  integer source = 0, sink = 0, found = 0;
  wire [16:0] reply = {m_axis_tlast, m_axis_tdata};
  wire given = m_axis_tvalid && m_axis_tready, held = m_axis_tvalid && !m_axis_tready;
  assign busy = start != done;

  task finish(input [2:0] how);
    begin
      $fclose(source);
      $fclose(sink);
      running <= 0;
      outcome = how;
      ended = cycle;
      rst <= how == CUT;
      s_axis_tvalid <= 0;
      m_axis_tready <= 0;
      done <= start;
    end
  endtask

  // A file that grows shows that simulated time goes on, however long a case is.
  integer pulse = 0;
  initial pulse = $fopen("pulse.txt", "w");

  always @(posedge clk) begin
    cycle <= cycle + 1;
    clip_flips <= 0;
    if (&cycle[13:0]) begin
      $fwrite(pulse, ".");
      $fflush(pulse);
    end
    if (resetting != 0) begin
      resetting <= resetting - 1;
      rst <= resetting != 1;
      if (resetting == 1) mutant <= next_mutant;
    end else if (running) begin
      noise = noise ^ (noise << 13);
      noise = noise ^ (noise >> 17);
      noise = noise ^ (noise << 5);
      if (noise[31:24] >= hold) begin
        source_stalled = noise[7:0] < source_stall;
        sink_stalled = noise[15:8] < sink_stall;
      end
      elapsed = elapsed + 1;
      blocked = held ? blocked + 1 : 0;
      settled = idle && taken == words && !m_axis_tvalid ? settled + 1 : 0;
      if (settled == SETTLE / 2) clip_flips <= clips;
      seen = seen | {elapsed == cut && !idle, blocked > 63, blocked != 0,
                     s_axis_tvalid && !s_axis_tready,
                     !s_axis_tvalid && taken != 0 && taken != words};
      if ((s_axis_tvalid || taken == words) && !m_axis_tvalid) quiet = quiet + 1;

      if (s_axis_tvalid && s_axis_tready) begin
        taken = taken + 1;
        {quiet, moved} = {32'b0, cycle};
      end
      if (!s_axis_tvalid || s_axis_tready) begin
        if (taken != words && !source_stalled) found = $fread(word, source);
        else word = noise[23:8];  // the core must ignore it
        s_axis_tvalid <= taken != words && !source_stalled;
        s_axis_tdata <= word;
      end
      if (given) begin
        $fwrite(sink, "%u", {cycle, 15'b0, reply});
        received = received + 1;
        {quiet, moved} = {32'b0, cycle};
      end
      m_axis_tready <= !sink_stalled && (!lazy || held);

      if (^{s_axis_tready, m_axis_tvalid, reply, idle} === 1'bx) finish(UNKNOWN);
      else if (waiting && !(m_axis_tvalid && reply == waited_for)) finish(WITHDRAWN);
      else if (received > replies) finish(SURPLUS);
      else if (elapsed == cut) finish(CUT);
      else if (settled > 3 && received != replies) finish(IDLE_EARLY);
      else if (settled == SETTLE) finish(FINISHED);
      else if (quiet > patience) finish(HUNG);
      waiting = held;
      waited_for = reply;
    end else if (start != done) begin
      source = $fopen("words.bin", "rb");
      sink = $fopen("replies.bin", "r+b");
      {taken, received, elapsed, quiet, settled, blocked, seen, waiting} = 0;
      {source_stalled, sink_stalled} = 0;
      noise = seed;
      moved = resets != 0 ? resets : cycle;
      running <= 1;
      resetting <= resets;
      rst <= resets != 0;
      if (resets != 0) {cycle, mutant} <= 0;  // a mutant's reset need not clear up after the last
    end
  end

`ifdef TRACE
  // What the golden model has for the word on m_axis_tdata. Bit 16 says that it has one.
  reg [31:0] foreseen = 0, next = 0;
  integer oracle = 0;
  wire [15:0] expected = foreseen[15:0];
  wire mismatch = m_axis_tvalid && foreseen[16] && m_axis_tdata !== expected;
  always @(posedge clk) begin
    if (!running && busy) begin
      if (oracle != 0) $fclose(oracle);
      oracle = $fopen("expected.bin", "rb");
    end
    if (running ? given : busy) foreseen <= $fread(next, oracle) != 0 ? next : 0;
  end

  reg [127:0] shown = 0;
  always @(posedge clk) if (!running && busy) shown <= windows;
  assign recording = cycle >= shown[31:0] && cycle < shown[63:32]
      || cycle >= shown[95:64] && cycle < shown[127:96];
`ifndef VERILATOR
  initial begin
    $dumpfile("waveform.vcd");
    @(posedge recording) $dumpvars(0, gliaflow_harness);
    forever begin
      @(negedge recording) $dumpoff;
      @(posedge recording) $dumpon;
    end
  end
`endif
`else
  assign recording = 0;
`endif
endmodule
// verilator coverage_on
