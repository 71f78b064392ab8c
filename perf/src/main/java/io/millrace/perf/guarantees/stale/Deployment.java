package io.millrace.perf.guarantees.stale;

import io.millrace.perf.guarantees.rig.Topology;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Where one pipeline meets the script.
 *
 * @param snapshot the source's setting; without it a key may be missing, though never stale
 */
record Deployment(Flavor flavor, Topology topology, boolean snapshot) {
    /** Each database, with a topology of Redis that the seed deals to it. MySQL 9 logs its cascades, and the others do not. */
    static List<Deployment> all(long seed, boolean snapshot) {
        List<Flavor> flavors = List.of(Flavor.MYSQL_9, Flavor.MYSQL_8_4, Flavor.MARIADB);
        List<Topology> topologies = List.of(Topology.STANDALONE, Topology.SENTINEL, Topology.CLUSTER);
        return IntStream.range(0, flavors.size())
                .mapToObj(i -> new Deployment(
                        flavors.get(i), topologies.get(Math.floorMod(seed + i, topologies.size())), snapshot))
                .toList();
    }

    @Override
    public String toString() {
        return (flavor + "-" + topology).toLowerCase(Locale.ROOT);
    }
}
