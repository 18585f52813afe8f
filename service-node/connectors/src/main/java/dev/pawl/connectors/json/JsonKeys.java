package dev.pawl.connectors.json;

import com.google.common.collect.Maps;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.ParallelBlocks;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextInput;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The keys in a source's JSON files. Any row may bring a new one, so all are looked at before the first is read. */
final class JsonKeys {
    private final SourceSpec source;
    private final Map<InputFile, Set<String>> ofFiles = new LinkedHashMap<>();
    private final Set<String> names = new LinkedHashSet<>();
    private final Set<InputFile> allowedEmpty = new HashSet<>();
    /** Keys that one file has in some rows only, which shows that its writer leaves out what has no value. */
    private final Set<String> sparse = new HashSet<>();

    /** For each key of the well-formed rows, in the order in which they first came, how many of those have it. */
    private static final class Tally {
        private final Map<String, Long> keys = new LinkedHashMap<>();
        private long wellFormed;
        private boolean anyRow;
        private boolean hasArray;

        void add(Tally later) {
            later.keys.forEach((key, rows) -> keys.merge(key, rows, Long::sum));
            wellFormed += later.wellFormed;
            anyRow |= later.anyRow;
        }
    }

    JsonKeys(SourceSpec source) {
        this.source = source;
    }

    void lookAt(InputFile file) throws IOException {
        Tally tally = tally(file);
        if (!tally.anyRow && !tally.hasArray && !source.allowsEmpty()) {
            throw file.empty();
        }
        if (!tally.anyRow && source.allowsEmpty()) {
            allowedEmpty.add(file);
        }
        if (tally.wellFormed > 0) {
            ofFiles.put(file, tally.keys.keySet());
            names.addAll(tally.keys.keySet());
            sparse.addAll(Maps.filterValues(tally.keys, rows -> rows < tally.wellFormed)
                    .keySet());
        }
        JsonRecords.checkKeys(file.name(), names.size());
    }

    /** Whether it has no row, and the source allows that. */
    boolean isAllowedEmpty(InputFile file) {
        return allowedEmpty.contains(file);
    }

    boolean anyRowIsWellFormed() {
        return !ofFiles.isEmpty();
    }

    /** Those of well-formed rows, in the order in which they first came. */
    List<String> names() {
        return List.copyOf(names);
    }

    /** Fails for a file that lacks a key which others have in every row. */
    void requireAlike() {
        for (String key : names()) {
            if (sparse.contains(key) || source.columns().isOptional(key)) {
                continue;
            }
            ofFiles.forEach((file, keys) -> {
                if (!keys.contains(key)) {
                    throw new SessionException(("no row of %s has the key %s, which the source's other files have;"
                                    + " if it is to be NULL there, set optional-columns: [%2$s]")
                            .formatted(file.name(), key));
                }
            });
        }
    }

    private Tally tally(InputFile file) throws IOException {
        try (TextInput in = TextInput.open(file, source.layout())) {
            if (!JsonFiles.isByLine(file.fileName())) {
                Map<String, Integer> positions = new LinkedHashMap<>();
                return tally(new JsonRecords(in.text(), file.name(), positions), positions);
            }
            ParallelBlocks<Tally> blocks =
                    new ParallelBlocks<>(DelimitedRecords.lines(in.text(), file.name()), block -> {
                        Map<String, Integer> positions = new LinkedHashMap<>();
                        return tally(new JsonRecords(block, file.name(), positions), positions);
                    });
            Tally all = new Tally();
            for (Tally block = blocks.next(); block != null; block = blocks.next()) {
                all.add(block);
                JsonRecords.checkKeys(file.name(), all.keys.size());
            }
            return all;
        }
    }

    private Tally tally(JsonRecords records, Map<String, Integer> positions) throws IOException {
        Tally tally = new Tally();
        long[] rows = new long[Records.MAX_FIELDS];

        while (records.next()) {
            source.host().checkStop();
            tally.anyRow = true;
            if (records.fault == null) {
                tally.wellFormed++;
                for (int key = records.keys.nextSetBit(0); key >= 0; key = records.keys.nextSetBit(key + 1)) {
                    rows[key]++;
                }
            }
        }
        tally.hasArray = records.hasArray;
        Maps.filterValues(positions, position -> rows[position] > 0)
                .forEach((key, position) -> tally.keys.put(key, rows[position]));
        return tally;
    }
}
