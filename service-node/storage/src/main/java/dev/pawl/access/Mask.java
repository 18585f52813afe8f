package dev.pawl.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Takes the values of secret parameters out of what an attempt says. */
public final class Mask {
    public static final Mask NONE = new Mask(List.of());

    /** Of a value with several lines, shorter ones such as a brace are too common to hide by themselves. */
    private static final int SHORTEST_LINE = 8;

    /** Messages cut long values short, so a start of this length is hidden too. */
    private static final int SHORTEST_START = 16;

    // The longest first, since one may hold another.
    private final List<String> secrets;

    private Mask(List<String> secrets) {
        this.secrets = secrets;
    }

    /** @param dispatch with its values decrypted */
    public static Mask of(Dispatch dispatch) {
        return new Mask(dispatch.getBindingsList().stream()
                .filter(Binding::getSecret)
                .map(Binding::getText)
                .flatMap(Mask::spellings)
                .filter(text -> !text.isBlank())
                .distinct()
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList());
    }

    public String apply(String text) {
        String masked = text;
        // Whole ones first, since two spellings may start alike.
        for (String secret : secrets) {
            masked = masked.replace(secret, SecretValues.HIDDEN);
        }
        for (String secret : secrets) {
            masked = hide(secret, masked);
        }
        return masked;
    }

    /** For output that comes in pieces, of which a value may span several. */
    public Output output() {
        return new Output(new Mask(secrets.stream()
                .map(secret -> new String(secret.getBytes(UTF_8), ISO_8859_1))
                .toList()));
    }

    private static String hide(String secret, String text) {
        String start = secret.substring(0, Math.min(secret.length(), SHORTEST_START));
        StringBuilder shown = new StringBuilder();
        int end = 0;
        for (int at = text.indexOf(start); at >= 0; at = text.indexOf(start, end)) {
            shown.append(text, end, at).append(SecretValues.HIDDEN);
            end = at
                    + Strings.commonPrefix(secret, CharBuffer.wrap(text, at, text.length()))
                            .length();
        }
        return end == 0 ? text : shown.append(text, end, text.length()).toString();
    }

    /** As it is, as a shell's trace, SQL, CSV and JSON quote it, and line by line. */
    private static Stream<String> spellings(String secret) {
        return Stream.concat(
                Stream.of(
                        secret.strip(),
                        secret.replace("'", "'\\''"),
                        secret.replace("'", "''"),
                        secret.replace("\"", "\"\""),
                        secret.replace("\\", "\\\\").replace("\"", "\\\"")),
                secret.lines().map(String::strip).filter(line -> line.length() >= SHORTEST_LINE));
    }

    /** One stream of bytes, for one thread at a time. */
    public static final class Output {
        // One character for each byte.
        private final Mask mask;
        private String held = "";

        private Output(Mask mask) {
            this.mask = mask;
        }

        /** What may be shown now. An end that could be the start of a value is held back. */
        public byte[] next(byte[] bytes, int length) {
            if (mask.secrets.isEmpty()) {
                return Arrays.copyOf(bytes, length);
            }
            String text = held + new String(bytes, 0, length, ISO_8859_1);
            StringBuilder shown = new StringBuilder();
            int at = 0;
            while (at < text.length()) {
                int found = matchAt(text, at);
                if (found > text.length() - at) {
                    break;
                }
                shown.append(found > 0 ? SecretValues.HIDDEN : text.charAt(at));
                at += Math.max(found, 1);
            }
            held = text.substring(at);
            return shown.toString().getBytes(ISO_8859_1);
        }

        /** What was held back, now that nothing follows. */
        public byte[] rest() {
            byte[] rest = mask.apply(held).getBytes(ISO_8859_1);
            held = "";
            return rest;
        }

        /** The length of the longest value that the text begins here, as far as the text goes; 0 for none. */
        private int matchAt(String text, int at) {
            for (String secret : mask.secrets) {
                if (text.regionMatches(at, secret, 0, Math.min(secret.length(), text.length() - at))) {
                    return secret.length();
                }
            }
            return 0;
        }
    }
}
