package dev.pawl.connectors.json;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.text.TextInput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The keys in a source's JSON files. Any row may bring a new one, so all are looked at before the first is read. */
public final class JsonKeys {
    private final SourceSpec source;
    private final Map<String, Integer> positions = new LinkedHashMap<>();
    private final Map<InputFile, BitSet> ofFiles = new LinkedHashMap<>();
    private final Set<InputFile> allowedEmpty = new HashSet<>();
    /** Keys that one file has in some rows only, which shows that its writer leaves out what has no value. */
    private final BitSet sparse = new BitSet();

    public JsonKeys(SourceSpec source) {
        this.source = source;
    }

    public void lookAt(InputFile file) throws IOException {
        BitSet inSome = new BitSet();
        BitSet inAll = null;
        String name = file.name();
        try (TextInput in = TextInput.open(file, source.layout());
                JsonRecords records =
                        new JsonRecords(in.text(), name, JsonFiles.isByLine(file.fileName()), positions)) {
            boolean anyRow = false;
            while (records.next()) {
                source.host().checkStop();
                anyRow = true;
                if (records.fault == null) {
                    inSome.or(records.keys);
                    inAll = inAll == null ? (BitSet) records.keys.clone() : inAll;
                    inAll.and(records.keys);
                }
            }
            if (!anyRow && !records.hasArray && !source.allowsEmpty()) {
                throw file.empty();
            }
            if (!anyRow && source.allowsEmpty()) {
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
    public boolean isAllowedEmpty(InputFile file) {
        return allowedEmpty.contains(file);
    }

    public boolean anyRowIsWellFormed() {
        return !ofFiles.isEmpty();
    }

    /** Those of well-formed rows, in the order in which they first came. */
    public List<String> names() {
        BitSet seen = new BitSet();
        ofFiles.values().forEach(seen::or);
        return seen.stream().mapToObj(new ArrayList<>(positions.keySet())::get).toList();
    }

    /** Fails for a file that lacks a key which others have in every row. */
    public void requireAlike() {
        for (String key : names()) {
            int position = positions.getOrDefault(key, 0);
            if (sparse.get(position) || source.columns().isOptional(key)) {
                continue;
            }
            ofFiles.forEach((file, keys) -> {
                if (!keys.get(position)) {
                    throw new SessionException(("no row of %s has the key %s, which the source's other files have;"
                                    + " if it is to be NULL there, set optional-columns: [%2$s]")
                            .formatted(file.name(), key));
                }
            });
        }
    }
}
