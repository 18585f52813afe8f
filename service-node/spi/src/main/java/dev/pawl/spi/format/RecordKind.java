package dev.pawl.spi.format;

import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of several kinds of record in a file. A record is of the kind with the longest prefix that it starts with.
 *
 * @param prefixes of all kinds, in their order
 * @param prefixColumn whether the first column holds the prefix; null where the file is to tell
 */
public record RecordKind(
        String source,
        List<String> prefixes,
        int number,
        @Nullable Boolean prefixColumn) {
    public String prefix() {
        return prefixes.get(number);
    }

    /** Whether a record is this kind's to read or reject. Those of no kind are the first kind's. */
    public boolean takes(int kind) {
        return kind == number || (kind < 0 && number == 0);
    }

    public String noKind() {
        return "the record starts with none of the prefixes " + String.join(", ", prefixes);
    }

    /** Gives the kind of the record in a range of bytes, or -1. */
    public Chooser chooser(Charset charset) {
        return new Chooser(
                prefixes.stream().map(prefix -> prefix.getBytes(charset)).toList());
    }

    public record Chooser(List<byte[]> prefixes) {
        public int kindOf(byte[] bytes, int start, int end) {
            int found = -1;
            for (int kind = 0; kind < prefixes.size(); kind++) {
                byte[] prefix = prefixes.get(kind);
                if (end - start >= prefix.length
                        && Arrays.equals(bytes, start, start + prefix.length, prefix, 0, prefix.length)
                        && (found < 0 || prefix.length > prefixes.get(found).length)) {
                    found = kind;
                }
            }
            return found;
        }
    }
}
