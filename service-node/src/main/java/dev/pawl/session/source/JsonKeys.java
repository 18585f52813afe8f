package dev.pawl.session.source;

import dev.pawl.definition.FileName;
import dev.pawl.definition.Source;
import dev.pawl.session.context.Context;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The keys in a source's JSON files. Any row may bring a new one, so all are looked at before the first is read. */
final class JsonKeys {
    private final Context context;
    private final Source.File source;
    private final Map<String, Integer> positions = new LinkedHashMap<>();
    private final Map<Path, BitSet> ofFiles = new LinkedHashMap<>();
    private final Set<Path> allowedEmpty = new HashSet<>();
    /** Keys that one file has in some rows only, which shows that its writer leaves out what has no value. */
    private final BitSet sparse = new BitSet();

    JsonKeys(Context context, Source.File source) {
        this.context = context;
        this.source = source;
    }

    void lookAt(Path file) throws IOException {
        BitSet inSome = new BitSet();
        BitSet inAll = null;
        String name = context.show(file);
        try (TextInput in = TextInput.open(file, name, source.layout());
                JsonRecords records =
                        new JsonRecords(in.text(), name, FileName.of(file).isJsonLines(), positions)) {
            boolean anyRow = false;
            while (records.next()) {
                context.supervisor().checkStop();
                anyRow = true;
                if (records.fault == null) {
                    inSome.or(records.keys);
                    inAll = inAll == null ? (BitSet) records.keys.clone() : inAll;
                    inAll.and(records.keys);
                }
            }
            if (!anyRow && !records.hasArray && !source.allowEmpty()) {
                throw TextTable.empty(name);
            }
            if (!anyRow && source.allowEmpty()) {
                allowedEmpty.add(file);
            }
        }
        if (inAll != null) {
            ofFiles.put(file, inSome);
            inAll.xor(inSome);
            sparse.or(inAll);
        }
    }

    /** Whether it has no row, and the source allows that. */
    boolean isAllowedEmpty(Path file) {
        return allowedEmpty.contains(file);
    }

    boolean anyRowIsWellFormed() {
        return !ofFiles.isEmpty();
    }

    /** Those of well-formed rows, in the order in which they first came. */
    List<String> names() {
        BitSet seen = new BitSet();
        ofFiles.values().forEach(seen::or);
        return seen.stream().mapToObj(new ArrayList<>(positions.keySet())::get).toList();
    }

    /** Fails for a file that lacks a key which others have in every row. */
    void requireAlike() {
        for (String key : names()) {
            int position = positions.getOrDefault(key, 0);
            if (sparse.get(position) || Field.find(source.optionalColumns(), key) >= 0) {
                continue;
            }
            ofFiles.forEach((file, keys) -> {
                if (!keys.get(position)) {
                    throw new SessionException(("no row of %s has the key %s, which the source's other files have;"
                                    + " if it is to be NULL there, set optional-columns: [%2$s]")
                            .formatted(context.show(file), key));
                }
            });
        }
    }
}
