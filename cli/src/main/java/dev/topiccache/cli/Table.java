package dev.topiccache.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Prints rows in aligned columns, a block at a time, so that a list of any length takes little memory. */
final class Table {
    private static final int BLOCK_ROWS = 1000;
    private static final int NARROWEST_CUT = 20;
    private static final String GAP = "  ";

    private final Output output;
    private final List<String> columns;
    private final int[] widths;
    private final boolean[] numbers;
    private final int screen;
    private final List<List<String>> block = new ArrayList<>();
    private long rows;

    Table(Output output, String... columns) {
        this.output = output;
        this.columns = List.of(columns);
        this.widths = new int[columns.length];
        this.numbers = new boolean[columns.length];
        Terminal terminal = output.terminal();
        this.screen =
                terminal.interactive() && !output.json() ? terminal.columns().getAsInt() : Integer.MAX_VALUE;
    }

    long rows() {
        return rows;
    }

    /** Adds a row, and returns false if it has turned out that nobody reads the output any more. */
    boolean add(Fields row) {
        if (output.json()) {
            output.printJson(row);
        } else {
            if (rows == 0) {
                hold(columns.stream()
                        .map(name -> Fields.label(name).toUpperCase(Locale.ROOT))
                        .toList());
            }
            hold(columns.stream().map(row::cell).toList());
            for (int i = 0; i < numbers.length; i++) {
                numbers[i] |= row.isNumber(columns.get(i));
            }
        }
        return ++rows % BLOCK_ROWS != 0 || flush();
    }

    private void hold(List<String> cells) {
        block.add(cells);
        Arrays.setAll(widths, i -> Math.max(widths[i], SafeText.width(cells.get(i))));
    }

    /** Prints the rows so far, and returns whether anybody still reads the output. */
    boolean flush() {
        PrintWriter out = output.terminal().out();
        block.forEach(cells -> out.println(line(cells)));
        block.clear();
        return !out.checkError();
    }

    /** The last column gets what is left of the screen. */
    private String line(List<String> cells) {
        StringBuilder line = new StringBuilder();
        int used = 0;
        for (int i = 0; i < widths.length; i++) {
            String cell = cells.get(i);
            String padding = " ".repeat(widths[i] - SafeText.width(cell));
            if (numbers[i]) {
                line.append(padding).append(cell);
            } else if (i < widths.length - 1) {
                line.append(cell).append(padding);
            } else {
                line.append(SafeText.cut(cell, Math.max(NARROWEST_CUT, screen - used)));
            }
            line.append(GAP);
            used += widths[i] + GAP.length();
        }
        return line.toString().stripTrailing();
    }
}
