package dev.pawl.session.spool;

import dev.pawl.ids.FenceToken;
import dev.pawl.spi.SessionException;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Loads;
import dev.pawl.wire.Manifest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Optional;

/** Manifests as they are stored: a CRC32C, then the message. */
public final class Seals {
    /** Format 2 leaves sequence keys and partitions to the load. A spool with neither is written in format 1. */
    public static final int FORMAT = 2;

    private Seals() {}

    /**
     * Seals a spool whose chunks are synced, and gives the manifest that holds: another attempt's if that was first.
     */
    public static Manifest seal(Loads.Load load, int partition, Manifest.Builder manifest) throws IOException {
        DurableFiles.sync(load.attemptDirectory(new FenceToken(manifest.getToken())));
        Manifest mine = manifest.setFormat(Math.max(1, manifest.getFormat())).build();
        byte[] message = mine.toByteArray();
        byte[] stored = ByteBuffer.allocate(Integer.BYTES + message.length)
                .putInt(BatchCodec.checksum(ByteBuffer.wrap(message)))
                .put(message)
                .array();
        return load.seal(partition, stored) ? mine : require(load, partition);
    }

    public static Optional<Manifest> find(Loads.Load load, int partition) throws IOException {
        Optional<byte[]> stored = load.manifest(partition);
        if (stored.isEmpty()) {
            return Optional.empty();
        }
        ByteBuffer bytes = ByteBuffer.wrap(stored.get());
        if (bytes.remaining() < Integer.BYTES || bytes.getInt() != BatchCodec.checksum(bytes)) {
            throw SpoolReader.damaged(load.manifestFile(partition), "fails its checksum");
        }
        Manifest manifest = Manifest.parseFrom(bytes);
        if (manifest.getFormat() > FORMAT) {
            throw new SessionException("%s has spool format %d, and this release reads up to %d; upgrade this node"
                    .formatted(load.manifestFile(partition), manifest.getFormat(), FORMAT));
        }
        return Optional.of(manifest);
    }

    /** The manifest of a spool that is known to have been sealed. */
    public static Manifest require(Loads.Load load, int partition) throws IOException {
        Optional<Manifest> manifest = find(load, partition);
        load.checkLive();
        Path file = load.manifestFile(partition);
        return manifest.orElseThrow(() -> SpoolReader.damaged(file, "is missing"));
    }
}
