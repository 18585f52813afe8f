package dev.pawl.spi.format;

import dev.pawl.spi.SessionException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.io.input.ProxyInputStream;

/** A zip file, whose entries are each held to the size and the checksum that its directory gives. */
public final class ZipArchive implements Closeable {
    private static final int MOST_ENTRIES = 100_000;

    private final String name;
    private final String kind;
    private final ZipFile zip;
    private final Map<String, ZipArchiveEntry> entries = new LinkedHashMap<>();

    /** @param kind for messages, such as "zip file" */
    public ZipArchive(InputFile file, String kind) throws IOException {
        this.name = file.name();
        this.kind = kind;
        Path local = file.local();
        try {
            zip = ZipFile.builder()
                    .setPath(local)
                    .setIgnoreLocalFileHeader(true)
                    .get();
        } catch (FileSystemException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            throw damaged("it has no directory at its end, so it is cut short or of another kind");
        }
        try {
            index(file.size());
        } catch (SessionException e) {
            zip.close();
            throw e;
        }
    }

    /** Of its files, in their order. */
    public Set<String> names() {
        return entries.keySet();
    }

    public long size(String entry) {
        return find(entry).getSize();
    }

    public InputStream open(String entry) {
        ZipArchiveEntry found = find(entry);
        if (found.getGeneralPurposeBit().usesEncryption()) {
            throw new SessionException(
                    name + " is locked with a zip password, which Pawl does not read; have it sent with PGP");
        }
        try {
            return new Checked(zip.getInputStream(found), found);
        } catch (IOException | NoClassDefFoundError e) {
            throw damaged(entry + " cannot be unpacked: " + e.getMessage());
        }
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }

    private void index(long storedBytes) {
        long total = 0;
        for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
            total += entry.getSize();
            UnpackLimit.check(name, storedBytes, total);
            if (!entry.isDirectory() && entries.put(entry.getName(), entry) != null) {
                throw damaged("it has " + entry.getName() + " twice");
            }
            if (entries.size() > MOST_ENTRIES) {
                throw new SessionException(name + " holds more than the limit of " + MOST_ENTRIES + " files");
            }
        }
    }

    private ZipArchiveEntry find(String entry) {
        return Optional.ofNullable(entries.get(entry)).orElseThrow(() -> damaged("it lacks " + entry));
    }

    private SessionException damaged(String how) {
        return new SessionException(name + " is not a whole " + kind + ": " + how);
    }

    private final class Checked extends ProxyInputStream {
        private final ZipArchiveEntry entry;
        private long count;

        Checked(InputStream bytes, ZipArchiveEntry entry) {
            super(new CheckedInputStream(bytes, new CRC32()));
            this.entry = entry;
        }

        @Override
        protected void afterRead(int bytes) {
            count += Math.max(bytes, 0);
            if (count > entry.getSize()
                    || (bytes < 0
                            && (count < entry.getSize()
                                    || ((CheckedInputStream) in).getChecksum().getValue() != entry.getCrc()))) {
                throw damaged(entry.getName() + " fails its checksum");
            }
        }

        @Override
        protected void handleIOException(IOException e) {
            throw damaged(entry.getName() + " cannot be unpacked: " + e.getMessage());
        }
    }
}
