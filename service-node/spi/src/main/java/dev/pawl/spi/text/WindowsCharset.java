package dev.pawl.spi.text;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.CoderResult;
import java.util.HashMap;
import java.util.Map;

/**
 * A Windows code page as Windows itself has it: the few bytes that stand for nothing are read as control codes, and
 * written back as they were.
 */
final class WindowsCharset extends Charset {
    private static final int BYTES = 256;

    private final char[] characters = new char[BYTES];
    private final Map<Character, Byte> bytes = new HashMap<>();

    /** @param page such as 1252 */
    WindowsCharset(String page) {
        super("MS" + page, new String[0]);
        Charset strict = Charset.forName("windows-" + page);
        for (int code = 0; code < BYTES; code++) {
            char character = new String(new byte[] {(byte) code}, strict).charAt(0);
            characters[code] = character == '\uFFFD' ? (char) code : character;
            bytes.put(characters[code], (byte) code);
        }
    }

    @Override
    public boolean contains(Charset other) {
        return equals(other);
    }

    @Override
    public CharsetDecoder newDecoder() {
        return new CharsetDecoder(this, 1, 1) {
            @Override
            protected CoderResult decodeLoop(ByteBuffer in, CharBuffer out) {
                while (in.hasRemaining() && out.hasRemaining()) {
                    out.put(characters[in.get() & 0xFF]);
                }
                return in.hasRemaining() ? CoderResult.OVERFLOW : CoderResult.UNDERFLOW;
            }
        };
    }

    @Override
    public CharsetEncoder newEncoder() {
        return new CharsetEncoder(this, 1, 1) {
            @Override
            protected CoderResult encodeLoop(CharBuffer in, ByteBuffer out) {
                for (; in.hasRemaining() && out.hasRemaining(); in.get()) {
                    Byte code = bytes.get(in.get(in.position()));
                    if (code == null) {
                        return CoderResult.unmappableForLength(1);
                    }
                    out.put(code);
                }
                return in.hasRemaining() ? CoderResult.OVERFLOW : CoderResult.UNDERFLOW;
            }
        };
    }
}
