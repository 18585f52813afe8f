package dev.pawl.connectors.json;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * Finds the keys and values in a line that is one object of scalars with no escapes, as most lines are. It makes no
 * object and copies nothing, which takes a fifth of a parser's time. It leaves every other line to the parser.
 */
final class FlatLine {
    private static final int MOST_KEYS = 512;
    private static final int LONGEST_WORD = 200;
    private static final int NONE = -1;
    private static final byte[][] WORDS = {
        "null".getBytes(US_ASCII), "true".getBytes(US_ASCII), "false".getBytes(US_ASCII)
    };

    final String[] keys = new String[MOST_KEYS];
    /** Negative for null. */
    final int[] starts = new int[MOST_KEYS];

    final int[] ends = new int[MOST_KEYS];
    int count;

    private final byte[][] spelled = new byte[MOST_KEYS][0];
    private byte[] bytes = new byte[0];

    /** @param line has a line end at {@code end}, which stops every scan */
    boolean read(byte[] line, int start, int end) {
        bytes = line;
        count = 0;
        int at = pastBlanks(start);
        for (byte before = '{'; bytes[at] == before && count < MOST_KEYS; before = ',') {
            int key = pastBlanks(at + 1);
            int keyEnd = closingQuote(key);
            int colon = keyEnd == NONE || keyEnd - key > LONGEST_WORD ? NONE : pastBlanks(keyEnd + 1);
            at = colon == NONE || bytes[colon] != ':' ? NONE : value(pastBlanks(colon + 1));
            if (at == NONE) {
                return false;
            }
            name(key + 1, keyEnd);
            count++;
            at = pastBlanks(at);
        }
        return count > 0 && bytes[at] == '}' && pastBlanks(at + 1) == end;
    }

    private void name(int start, int end) {
        if (keys[count] == null || !Arrays.equals(bytes, start, end, spelled[count], 0, spelled[count].length)) {
            spelled[count] = Arrays.copyOfRange(bytes, start, end);
            keys[count] = new String(spelled[count], UTF_8);
        }
    }

    /** Gives the offset after it. */
    private int value(int start) {
        boolean isText = bytes[start] == '"';
        int end = isText ? closingQuote(start) : bytes[start] > '9' ? pastWord(start) : pastNumber(start);
        starts[count] = isText ? start + 1 : bytes[start] == 'n' ? NONE : start;
        ends[count] = end;
        return isText && end != NONE ? end + 1 : end;
    }

    private int closingQuote(int opening) {
        if (bytes[opening] != '"') {
            return NONE;
        }
        int at = opening + 1;
        while (bytes[at] != '"' && bytes[at] != '\\' && (bytes[at] & 0xE0) != 0) {
            at++;
        }
        return bytes[at] == '"' ? at : NONE;
    }

    private int pastWord(int start) {
        for (byte[] word : WORDS) {
            if (Arrays.equals(bytes, start, start + word.length, word, 0, word.length)) {
                return start + word.length;
            }
        }
        return NONE;
    }

    private int pastNumber(int start) {
        int first = bytes[start] == '-' ? start + 1 : start;
        int end = bytes[first] == '0' ? first + 1 : pastDigits(first);
        end = end != NONE && bytes[end] == '.' ? pastDigits(end + 1) : end;
        return end - start > LONGEST_WORD ? NONE : end;
    }

    private int pastDigits(int start) {
        int at = start;
        while (bytes[at] >= '0' && bytes[at] <= '9') {
            at++;
        }
        return at == start ? NONE : at;
    }

    private int pastBlanks(int start) {
        int at = start;
        while (bytes[at] == ' ') {
            at++;
        }
        return at;
    }
}
