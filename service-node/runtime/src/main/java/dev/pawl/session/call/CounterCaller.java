package dev.pawl.session.call;

import com.google.common.primitives.Longs;
import dev.pawl.expression.Template;
import dev.pawl.session.context.LockedFile;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Takes numbers from a file that holds the next one. They are taken before they are used, so a failed attempt leaves a
 * gap and never a twin.
 */
record CounterCaller(SessionContext context, Template written) implements Caller {
    @Override
    public List<String> reads(List<String> columns) {
        return List.of("count", "start");
    }

    @Override
    public List<List<Optional<String>>> answer(Map<String, Value> row) throws IOException {
        Path file = context.workDirectory()
                .resolve(written.render(context.values()))
                .normalize();
        context.reach().check(file, file, context.isConfined(written));
        long count = Objects.requireNonNull(row.get("count"))
                .to(ValueType.INTEGER)
                .asNumber()
                .longValueExact();
        if (count < 0) {
            throw new SessionException(context.show(file) + " cannot give " + count + " numbers");
        }
        long first;
        if (context.isTrial()) {
            first = next(file, row);
        } else {
            DurableFiles.createDirectories(file.resolveSibling(""));
            LockedFile lock = LockedFile.of(context, file);
            try (lock) {
                first = next(file, row);
                DurableFiles.replace(file, (Math.addExact(first, count) + "\n").getBytes(StandardCharsets.UTF_8));
            }
        }
        return List.of(List.of(Optional.of(Long.toString(first))));
    }

    private long next(Path file, Map<String, Value> row) throws IOException {
        String text = !Files.notExists(file)
                ? Files.readString(file).strip()
                : Objects.requireNonNull(row.get("start")).asText();
        return Optional.ofNullable(Longs.tryParse(text))
                .orElseThrow(() -> new SessionException(
                        "the counter " + context.show(file) + " must hold its next number, and nothing else"));
    }
}
