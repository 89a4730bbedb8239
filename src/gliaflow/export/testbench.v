// Sends load.hex and stimulus.hex to the core, with stalls on both sides, and checks its answers
// against expected.hex. It writes them to answers.hex, and ends by printing PASS or FAIL.
// A failure is also fatal, so that a script sees it in the simulator's exit code.
module testbench;
    localparam LOAD = {{ load }}, STIMULUS = {{ stimulus }}, EXPECTED = {{ expected }};
    localparam PATIENCE = 1 << 22;  // cycles in which no word moves

    reg [15:0] words [0:LOAD + STIMULUS - 1];
    reg [15:0] expected [0:EXPECTED - 1];
    integer sent = 0, heard = 0, wrong = 0, quiet = 0, log;
    reg clk = 0, rst = 1, valid = 0, ready = 0;
    wire taken, answered, last, idle;
    wire [15:0] answer;

    gliaflow_core core (
        .clk(clk), .rst(rst), .idle(idle),
        .s_axis_tdata(words[sent]), .s_axis_tvalid(valid), .s_axis_tready(taken),
        .m_axis_tdata(answer), .m_axis_tvalid(answered), .m_axis_tready(ready), .m_axis_tlast(last)
    );

    initial begin
        $readmemh("load.hex", words, 0, LOAD - 1);
        $readmemh("stimulus.hex", words, LOAD, LOAD + STIMULUS - 1);
        $readmemh("expected.hex", expected);
        log = $fopen("answers.hex", "w");
        #40 rst = 0;
    end

    always #5 clk = !clk;

    always @(posedge clk) if (!rst) begin
        quiet <= (valid && taken) || (answered && ready) ? 0 : quiet + 1;
        if (valid && taken) sent <= sent + 1;
        if (!valid || taken) valid <= sent + valid < LOAD + STIMULUS && $random % 8 != 0;
        ready <= $random % 4 != 0;

        if (answered && ready) begin
            $fdisplay(log, "%h", answer);
            // A file that could not be read leaves x, which must not pass for a match.
            if (answer !== expected[heard] || ^answer === 1'bx) begin
                if (wrong == 0) $display("word %0d is %h, not %h", heard, answer, expected[heard]);
                wrong <= wrong + 1;
            end
            heard <= heard + 1;
        end

        if ((sent == LOAD + STIMULUS && idle && quiet > 64) || quiet > PATIENCE) begin
            $fclose(log);
            if (wrong == 0 && heard == EXPECTED) $display("PASS: %0d words", heard);
            else begin
                $display("FAIL: %0d of %0d words came, %0d of them wrong", heard, EXPECTED, wrong);
                $fatal(1);
            end
            $finish;
        end
    end
endmodule
