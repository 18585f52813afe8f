package com.example.toy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.spi.Key;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueWriter;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/** A format with a line of {@code name=value} pairs for each row, spelled as in a URL, and a last line END. */
public final class Pairs implements Format {
    private static final Key<String> END_MARK = Key.text("end-mark", "The last line of a file of pairs.");

    @Override
    public String name() {
        return "pairs";
    }

    @Override
    public List<String> extensions() {
        return List.of("pairs");
    }

    @Override
    public List<Key<?>> sourceKeys() {
        return List.of(END_MARK);
    }

    @Override
    public List<Key<?>> targetKeys() {
        return List.of(END_MARK);
    }

    @Override
    public List<String> faults(String path, Layout layout, boolean written) {
        return !written && layout.columns().isEmpty() ? List.of("a file of pairs needs columns") : List.of();
    }

    @Override
    public FormatReader reader(SourceSpec source) {
        return file -> file.size() == 0 && source.allowsEmpty()
                ? Optional.empty()
                : Optional.of(new Rows(source, file.name(), lines(file)));
    }

    @Override
    public FormatWriter writer(TargetSpec target, List<Field> fields) {
        String end = endMark(target.layout());
        ValueWriter values = new ValueWriter(target.style());
        return (before, rows, file) -> {
            try (Writer out = new BufferedWriter(new OutputStreamWriter(file.open(), UTF_8))) {
                if (before != null) {
                    copyRows(before, end, out);
                }
                for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                    for (int row = 0; row < batch.size(); row++) {
                        out.write(line(batch, row, values));
                    }
                }
                out.write(end + "\n");
            }
        };
    }

    private static void copyRows(InputFile file, String end, Writer out) throws IOException {
        try (BufferedReader old = lines(file)) {
            for (String line = old.readLine(); !end.equals(line); line = old.readLine()) {
                if (line == null) {
                    throw cutShort(file.name());
                }
                out.write(line + "\n");
            }
        }
    }

    private static SessionException cutShort(String file) {
        return new SessionException(file + " lacks its end mark, so it is cut short");
    }

    /** Java puts U+FFFD where bytes are not UTF-8, which must not pass for the value. */
    private static String decoded(String spelled) {
        String text = URLDecoder.decode(spelled, UTF_8);
        if (text.contains("\uFFFD") && !spelled.contains("%EF%BF%BD")) {
            throw new BadValue("is not UTF-8");
        }
        return text;
    }

    private static String line(Batch batch, int row, ValueWriter values) {
        StringJoiner line = new StringJoiner("&", "", "\n");
        for (int at = 0; at < batch.fields().size(); at++) {
            if (!batch.column(at).isNull(row)) {
                line.add(URLEncoder.encode(batch.fields().get(at).name(), UTF_8) + "="
                        + URLEncoder.encode(values.text(batch.column(at), row), UTF_8));
            }
        }
        return line.toString();
    }

    private static String endMark(Layout layout) {
        return layout.get(END_MARK).orElse("END");
    }

    private static BufferedReader lines(InputFile file) throws IOException {
        return new BufferedReader(new InputStreamReader(file.open(), UTF_8));
    }

    private static final class Rows implements RowStream {
        private final SourceSpec source;
        private final String file;
        private final BufferedReader in;
        private final ValueReader values;
        private long number;
        private boolean ended;

        Rows(SourceSpec source, String file, BufferedReader in) {
            this.source = source;
            this.file = file;
            this.in = in;
            this.values = new ValueReader(source.style());
        }

        @Override
        public List<Field> fields() {
            return source.columns().declared();
        }

        @Override
        public Batch next() throws IOException {
            Batch.Builder batch = new Batch.Builder(fields());
            while (!ended && !batch.isFull()) {
                String line = in.readLine();
                number++;
                if (line == null) {
                    throw cutShort(file);
                }
                ended = line.equals(endMark(source.layout()));
                if (!ended) {
                    add(line, batch);
                }
            }
            if (ended && in.read() >= 0) {
                throw new SessionException(file + " goes on after its end mark");
            }
            return batch.size() == 0 ? null : batch.build(file + ":");
        }

        @Override
        public void close() throws IOException {
            in.close();
        }

        private void add(String line, Batch.Builder batch) {
            try {
                Map<String, String> pairs = new HashMap<>();
                for (String pair : line.isEmpty() ? new String[0] : line.split("&")) {
                    int split = pair.indexOf('=');
                    if (split < 0) {
                        throw new BadValue("has no =");
                    }
                    pairs.put(decoded(pair.substring(0, split)), decoded(pair.substring(split + 1)));
                }
                for (int at = 0; at < fields().size(); at++) {
                    String text = pairs.get(fields().get(at).name());
                    if (text == null) {
                        batch.column(at).addNull();
                    } else {
                        values.read(text, batch.column(at));
                    }
                }
                batch.endRow(number, line.length());
            } catch (BadValue | IllegalArgumentException e) {
                batch.dropRow();
                source.rejects().reject(file + ":" + number, "a pair " + e.getMessage(), line);
            }
        }
    }
}
