package dev.pawl.connectors.excel;

import com.google.common.primitives.Ints;
import dev.pawl.spi.Host;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.text.XmlInput;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The texts that a workbook's cells refer to by number. They are kept in scratch files, so that the heap does not grow
 * with them.
 *
 * @param starts of each text, and then the end of the last
 */
record SharedTexts(ByteBuffer bytes, IntBuffer starts) {
    static final SharedTexts NONE = new SharedTexts(ByteBuffer.allocate(0), IntBuffer.allocate(1));
    private static final int MOST_BYTES = 2_000_000_000;

    static SharedTexts read(XmlInput xml, Host host) throws IOException {
        Path texts = host.scratchFile();
        Path index = host.scratchFile();
        try {
            try (DataOutputStream textOut = create(texts);
                    DataOutputStream indexOut = create(index)) {
                xml.nextAt(1);
                for (long count = 0; xml.nextAt(2); count++) {
                    indexOut.writeInt(textOut.size());
                    textOut.write(CellText.read(xml).getBytes(StandardCharsets.UTF_8));
                    if ((long) textOut.size() + indexOut.size() > MOST_BYTES) {
                        throw new SessionException(xml.place() + ": the workbook has more text than the limit of 2 GB");
                    } else if (count % Batch.ROWS == 0) {
                        host.checkStop();
                    }
                }
                indexOut.writeInt(textOut.size());
                xml.nextAt(1);
            }
            return new SharedTexts(map(texts), map(index).asIntBuffer());
        } finally {
            Files.deleteIfExists(texts);
            Files.deleteIfExists(index);
        }
    }

    String get(String written) {
        Integer number = Ints.tryParse(written);
        if (number == null || number < 0 || number >= starts.limit() - 1) {
            throw new BadValue("refers to a text that the workbook lacks");
        }
        byte[] text = new byte[starts.get(number + 1) - starts.get(number)];
        bytes.get(starts.get(number), text);
        return new String(text, StandardCharsets.UTF_8);
    }

    private static DataOutputStream create(Path file) throws IOException {
        return new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file), 64 << 10));
    }

    private static ByteBuffer map(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            return channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
        }
    }
}
