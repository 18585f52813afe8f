package dev.pawl.spi.format;

import dev.pawl.spi.rows.Batch;
import java.util.List;

/** The rows of a target's first-lines and last-lines. Each becomes a line, before the header or after the last row. */
public record Frame(List<Batch> first, List<Batch> last) {
    public static final Frame NONE = new Frame(List.of(), List.of());
}
