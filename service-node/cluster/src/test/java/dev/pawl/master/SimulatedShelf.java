package dev.pawl.master;

import com.google.common.hash.Hashing;
import dev.pawl.engine.Shelf;
import dev.pawl.wire.Frame;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A shelf in memory, which counts its reads. */
final class SimulatedShelf implements Shelf {
    final Map<String, Frame> files = new HashMap<>();
    int reads;

    @Override
    public String put(Frame tasks) {
        String digest = Hashing.sha256().hashBytes(tasks.toByteArray()).toString();
        files.put(digest, tasks);
        return digest;
    }

    @Override
    public Optional<Frame> get(String digest) {
        reads++;
        return Optional.ofNullable(files.get(digest));
    }
}
