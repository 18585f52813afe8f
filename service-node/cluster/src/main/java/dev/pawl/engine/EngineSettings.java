package dev.pawl.engine;

import dev.pawl.access.SecretValues;
import java.time.Duration;
import java.time.ZoneId;

/**
 * What the engine is told of its cluster.
 *
 *
 * @param zone the time zone of workflows that have no schedule to give them one
 * @param recoverableFor how long a run that did not succeed is kept for recovery, unless it half loaded a target
 * @param schedules false where nothing may start by itself, as under {@code pawl run}
 * @param lineageUrl where OpenLineage events go; empty for nowhere
 * @param memory the bytes that its state may take
 */
public record EngineSettings(
        Services services,
        ZoneId zone,
        Duration recoverableFor,
        boolean safeModeOnFailover,
        boolean schedules,
        SecretValues secrets,
        String lineageUrl,
        long memory) {}
