// Recast and Detour behind a few C functions. A flat map's y is Detour's z.

#include <DetourCommon.h>
#include <DetourCrowd.h>
#include <DetourNavMesh.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace {

constexpr int kTileCells = 64;
// What Recast's own tiled sample uses for a radius of 0.
constexpr int kBorderCells = 3;
// Recast's usual setting. It may clip a wall a little, and a finer one makes Detour several times slower.
constexpr float kContourError = 1.3F;
constexpr int kSearchNodes = 65535;
// Detour clears its table of nodes for each search, so a small level is quicker with a small one.
constexpr int kLevelSearchNodes = 2048;
constexpr int kLongestPath = 16384;
constexpr int kHeadroom = 2;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

}  // namespace

struct Peer {
    Owned<dtNavMesh> mesh{dtAllocNavMesh(), dtFreeNavMesh};
    Owned<dtNavMeshQuery> query{dtAllocNavMeshQuery(), dtFreeNavMeshQuery};
    Owned<dtCrowd> crowd{dtAllocCrowd(), dtFreeCrowd};
    dtQueryFilter filter;
    std::vector<dtPolyRef> polygons = std::vector<dtPolyRef>(kLongestPath);
    std::vector<float> corners = std::vector<float>(std::size_t{3} * kLongestPath);
    int corner_count = 0;
};

namespace {

dtNavMeshCreateParams tile_of(rcPolyMesh& polygons) {
    std::fill_n(polygons.flags, polygons.npolys, 1);
    dtNavMeshCreateParams tile{};
    tile.verts = polygons.verts;
    tile.vertCount = polygons.nverts;
    tile.polys = polygons.polys;
    tile.polyAreas = polygons.areas;
    tile.polyFlags = polygons.flags;
    tile.polyCount = polygons.npolys;
    tile.nvp = polygons.nvp;
    tile.cs = polygons.cs;
    tile.ch = polygons.ch;
    tile.buildBvTree = true;
    rcVcopy(tile.bmin, polygons.bmin);
    rcVcopy(tile.bmax, polygons.bmax);
    return tile;
}

// Returns an empty mesh with room for some tiles, on which each area costs its own number. It is null on failure.
std::unique_ptr<Peer> new_peer(dtNavMeshParams layout, int tiles) {
    layout.maxTiles = static_cast<int>(dtNextPow2(tiles));
    // A polygon's reference has 22 bits for its tile and its number there.
    layout.maxPolys = std::min((1 << 22) / layout.maxTiles, 1 << 14);
    auto peer = std::make_unique<Peer>();
    for (int area = 1; area < DT_MAX_AREAS; ++area) {
        peer->filter.setAreaCost(area, static_cast<float>(area));
    }
    return dtStatusFailed(peer->mesh->init(&layout)) ? nullptr : std::move(peer);
}

// Returns the tile's bytes, or -1 if it cannot be built.
int add_tile(dtNavMesh& mesh, const std::uint8_t* factors, int columns, int rows, int erosion, int tile_x, int tile_y) {
    const int border = kBorderCells + erosion;
    const int side = kTileCells + 2 * border;
    const int left = tile_x * kTileCells - border;
    const int top = tile_y * kTileCells - border;
    const float low[] = {static_cast<float>(left), -1, static_cast<float>(top)};
    const float high[] = {static_cast<float>(left + side), 8, static_cast<float>(top + side)};

    rcContext context(false);
    const Owned<rcHeightfield> field(rcAllocHeightfield(), rcFreeHeightField);
    const Owned<rcCompactHeightfield> compact(rcAllocCompactHeightfield(), rcFreeCompactHeightfield);
    const Owned<rcContourSet> contours(rcAllocContourSet(), rcFreeContourSet);
    const Owned<rcPolyMesh> polygons(rcAllocPolyMesh(), rcFreePolyMesh);
    bool built = rcCreateHeightfield(&context, *field, side, side, low, high, 1, 1);
    for (int y = std::max(top, 0); y < std::min(top + side, rows); ++y) {
        for (int x = std::max(left, 0); x < std::min(left + side, columns); ++x) {
            if (const std::uint8_t area = factors[y * columns + x]; area != RC_NULL_AREA) {
                built = built && rcAddSpan(&context, *field, x - left, y - top, 0, 1, area, 1);
            }
        }
    }
    built = built && rcBuildCompactHeightfield(&context, kHeadroom, 1, *field, *compact) &&
            (erosion == 0 || rcErodeWalkableArea(&context, erosion, *compact)) &&
            rcBuildDistanceField(&context, *compact) && rcBuildRegions(&context, *compact, border, 0, 400) &&
            rcBuildContours(&context, *compact, kContourError, 0, *contours) &&
            rcBuildPolyMesh(&context, *contours, DT_VERTS_PER_POLYGON, *polygons);
    if (!built || polygons->npolys == 0) {
        return built ? 0 : -1;
    }

    // The ground is flat, so it needs no detail mesh.
    dtNavMeshCreateParams tile = tile_of(*polygons);
    tile.walkableHeight = kHeadroom;
    tile.walkableClimb = 1;
    tile.tileX = tile_x;
    tile.tileY = tile_y;
    unsigned char* data = nullptr;
    int bytes = 0;
    const bool added = dtCreateNavMeshData(&tile, &data, &bytes) &&
                       dtStatusSucceed(mesh.addTile(data, bytes, DT_TILE_FREE_DATA, 0, nullptr));
    return added ? bytes : -1;
}

}  // namespace

// Returns null on failure. Each cell has its cost factor, which is also its area, or 0 if it is blocked. The ground is
// eroded by `erosion` cells. `bytes` gets the size of the tiles.
extern "C" Peer* detour_build(const std::uint8_t* factors, int columns, int rows, int erosion, std::size_t* bytes) {
    const int across = (columns + kTileCells - 1) / kTileCells;
    const int down = (rows + kTileCells - 1) / kTileCells;
    dtNavMeshParams layout{};
    layout.tileWidth = layout.tileHeight = kTileCells;
    auto peer = new_peer(layout, across * down);
    if (!peer) {
        return nullptr;
    }
    *bytes = 0;
    for (int tile = 0; tile < across * down; ++tile) {
        const int added = add_tile(*peer->mesh, factors, columns, rows, erosion, tile % across, tile / across);
        if (added < 0) {
            return nullptr;
        }
        *bytes += added;
    }
    return dtStatusFailed(peer->query->init(peer->mesh.get(), kSearchNodes)) ? nullptr : peer.release();
}

struct Agent {
    float cell_size;
    float radius;
    float height;
    float max_step;
    float max_slope;
};

// These are the triangles of a level, each with its cost factor.
struct Level {
    const float* vertices;
    const int* triangles;
    const std::uint8_t* factors;
    int vertex_count;
    int triangle_count;
};

namespace {

// These are the cells that one tile is built from, with its border, and the triangles that may touch them.
struct Block {
    float low[3] = {};
    float high[3] = {};
    int columns = 0;
    int rows = 0;
    int border = 0;
    int tile_x = 0;
    int tile_y = 0;
    std::vector<int> triangles;
    std::vector<std::uint8_t> factors;
};

// Builds a tile by the steps and with the remaining settings of Recast's own sample. Returns its bytes, or -1 if it cannot.
int build_block(const Level& level, const Block& block, const Agent& agent, unsigned char** data) {
    const float size = agent.cell_size;
    const float cell_height = std::min(0.2F, agent.max_step / 3);
    const int height = static_cast<int>(std::ceil(agent.height / cell_height));
    const int climb = static_cast<int>(std::floor(agent.max_step / cell_height + 1e-3F));
    const int count = static_cast<int>(block.factors.size());

    rcContext context(false);
    const Owned<rcHeightfield> field(rcAllocHeightfield(), rcFreeHeightField);
    const Owned<rcCompactHeightfield> compact(rcAllocCompactHeightfield(), rcFreeCompactHeightfield);
    const Owned<rcContourSet> contours(rcAllocContourSet(), rcFreeContourSet);
    const Owned<rcPolyMesh> polygons(rcAllocPolyMesh(), rcFreePolyMesh);
    const Owned<rcPolyMeshDetail> detail(rcAllocPolyMeshDetail(), rcFreePolyMeshDetail);
    std::vector<unsigned char> areas = block.factors;
    const int* triangles = block.triangles.data();
    rcClearUnwalkableTriangles(&context, agent.max_slope, level.vertices, level.vertex_count, triangles, count, areas.data());
    if (!rcCreateHeightfield(&context, *field, block.columns, block.rows, block.low, block.high, size, cell_height) ||
        !rcRasterizeTriangles(&context, level.vertices, level.vertex_count, triangles, areas.data(), count, *field, climb)) {
        return -1;
    }
    rcFilterLowHangingWalkableObstacles(&context, climb, *field);
    rcFilterLedgeSpans(&context, height, climb, *field);
    rcFilterWalkableLowHeightSpans(&context, height, *field);
    if (!rcBuildCompactHeightfield(&context, height, climb, *field, *compact) ||
        !rcErodeWalkableArea(&context, static_cast<int>(std::ceil(agent.radius / size)), *compact) ||
        !rcBuildDistanceField(&context, *compact) || !rcBuildRegions(&context, *compact, block.border, 64, 400) ||
        !rcBuildContours(&context, *compact, kContourError, static_cast<int>(12 / size), *contours) ||
        !rcBuildPolyMesh(&context, *contours, DT_VERTS_PER_POLYGON, *polygons) ||
        !rcBuildPolyMeshDetail(&context, *polygons, *compact, 6 * size, cell_height, *detail)) {
        return -1;
    }
    if (polygons->npolys == 0) {
        return 0;
    }

    dtNavMeshCreateParams tile = tile_of(*polygons);
    tile.detailMeshes = detail->meshes;
    tile.detailVerts = detail->verts;
    tile.detailVertsCount = detail->nverts;
    tile.detailTris = detail->tris;
    tile.detailTriCount = detail->ntris;
    tile.walkableHeight = agent.height;
    tile.walkableRadius = agent.radius;
    tile.walkableClimb = agent.max_step;
    tile.tileX = block.tile_x;
    tile.tileY = block.tile_y;
    int bytes = 0;
    return dtCreateNavMeshData(&tile, data, &bytes) ? bytes : -1;
}

// Cuts a level into blocks of `side` cells and a border, and sorts its triangles into them.
std::vector<Block> blocks_of(const Level& level, const Block& whole, const Agent& agent, int side) {
    const float size = agent.cell_size;
    const int border = kBorderCells + static_cast<int>(std::ceil(agent.radius / size));
    const int counts[] = {(whole.columns + side - 1) / side, (whole.rows + side - 1) / side};
    std::vector<Block> blocks;
    for (int tile = 0; tile < counts[0] * counts[1]; ++tile) {
        Block block{{}, {}, side + 2 * border, side + 2 * border, border, tile % counts[0], tile / counts[0], {}, {}};
        const int first[] = {block.tile_x * side - border, 0, block.tile_y * side - border};
        for (int axis = 0; axis < 3; ++axis) {
            block.low[axis] = whole.low[axis] + static_cast<float>(first[axis]) * size;
            block.high[axis] = axis == 1 ? whole.high[1] : block.low[axis] + static_cast<float>(block.columns) * size;
        }
        blocks.push_back(block);
    }
    for (std::size_t triangle = 0; triangle < whole.factors.size(); ++triangle) {
        const int* corners = &whole.triangles[3 * triangle];
        int first[2] = {};
        int last[2] = {};
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const auto cell = [&](int corner) {
                const float offset = level.vertices[3 * static_cast<std::size_t>(corners[corner]) + 2 * axis] - whole.low[2 * axis];
                return static_cast<int>(offset / size);
            };
            first[axis] = std::max(std::min({cell(0), cell(1), cell(2)}) - border, 0) / side;
            last[axis] = std::min((std::max({cell(0), cell(1), cell(2)}) + border) / side, counts[axis] - 1);
        }
        for (int y = first[1]; y <= last[1]; ++y) {
            for (int x = first[0]; x <= last[0]; ++x) {
                Block& block = blocks[y * counts[0] + x];
                block.triangles.insert(block.triangles.end(), corners, corners + 3);
                block.factors.push_back(whole.factors[triangle]);
            }
        }
    }
    return blocks;
}

}  // namespace

// Returns the mesh of a level, in tiles of `tile_cells` on a side, or in one piece if that is 0. It is null on failure.
extern "C" Peer* detour_build_level(Level level, Agent agent, int tile_cells, std::size_t* bytes) {
    Block whole;
    rcCalcBounds(level.vertices, level.vertex_count, whole.low, whole.high);
    rcCalcGridSize(whole.low, whole.high, agent.cell_size, &whole.columns, &whole.rows);
    whole.triangles.assign(level.triangles, level.triangles + 3 * static_cast<std::ptrdiff_t>(level.triangle_count));
    whole.factors.assign(level.factors, level.factors + level.triangle_count);
    const std::vector<Block> blocks = tile_cells > 0 ? blocks_of(level, whole, agent, tile_cells) : std::vector<Block>{whole};

    dtNavMeshParams layout{};
    rcVcopy(layout.orig, whole.low);
    const int side = tile_cells > 0 ? tile_cells : std::max(whole.columns, whole.rows) + 1;
    layout.tileWidth = layout.tileHeight = static_cast<float>(side) * agent.cell_size;
    auto peer = new_peer(layout, static_cast<int>(blocks.size()));
    *bytes = 0;
    for (const Block& block : blocks) {
        unsigned char* data = nullptr;
        const int added = peer ? build_block(level, block, agent, &data) : -1;
        if (added < 0 || (added > 0 && dtStatusFailed(peer->mesh->addTile(data, added, DT_TILE_FREE_DATA, 0, nullptr)))) {
            return nullptr;
        }
        *bytes += added;
    }
    const int nodes = tile_cells > 0 ? kSearchNodes : kLevelSearchNodes;
    return dtStatusFailed(peer->query->init(peer->mesh.get(), nodes)) ? nullptr : peer.release();
}

// Whether a polygon lies straight over or under the point, within `reach`.
extern "C" bool detour_covers(Peer* peer, const float* point, const float* reach) {
    dtPolyRef polygon = 0;
    float nearest[3] = {};
    peer->query->findNearestPoly(point, reach, &peer->filter, &polygon, nearest);
    return polygon != 0 && dtVdist2D(point, nearest) < 1e-3F && std::abs(point[1] - nearest[1]) <= reach[1];
}

// `ends` is the start and then the goal, each snapped within `reach`. Returns the length as seen from above, or -1
// without a whole route.
extern "C" double detour_route(Peer* peer, const float* ends, const float* reach) {
    dtPolyRef polygon[2] = {};
    float snapped[2][3] = {};
    for (std::size_t end = 0; end < 2; ++end) {
        peer->query->findNearestPoly(&ends[3 * end], reach, &peer->filter, &polygon[end], snapped[end]);
    }
    int polygons = 0;
    peer->query->findPath(polygon[0], polygon[1], snapped[0], snapped[1], &peer->filter, peer->polygons.data(),
                          &polygons, kLongestPath);
    if (polygons == 0 || peer->polygons[polygons - 1] != polygon[1]) {
        return -1;
    }
    int& corners = peer->corner_count;
    peer->query->findStraightPath(snapped[0], snapped[1], peer->polygons.data(), polygons, peer->corners.data(),
                                  nullptr, nullptr, &corners, kLongestPath);
    double length = 0;
    for (std::size_t corner = 1; corner < static_cast<std::size_t>(corners); ++corner) {
        length += dtVdist2D(&peer->corners[3 * corner - 3], &peer->corners[3 * corner]);
    }
    return length;
}

// Returns the corners of the last whole route, three floats each, and sets `count`.
extern "C" const float* detour_corners(Peer* peer, int* count) {
    *count = peer->corner_count;
    return peer->corners.data();
}

// Puts agents of one radius and speed at `points`, three floats each, with the settings of Recast's own sample.
extern "C" bool detour_crowd_start(Peer* peer, const float* points, int count, float radius, float speed) {
    if (!peer->crowd->init(count, radius, peer->mesh.get())) {
        return false;
    }
    dtObstacleAvoidanceParams sampling = *peer->crowd->getObstacleAvoidanceParams(0);
    sampling.velBias = 0.5F;
    sampling.adaptiveDivs = 7;
    sampling.adaptiveRings = 3;
    sampling.adaptiveDepth = 3;
    peer->crowd->setObstacleAvoidanceParams(0, &sampling);
    dtCrowdAgentParams settings{};
    settings.radius = radius;
    settings.height = 2;
    settings.maxSpeed = speed;
    settings.maxAcceleration = 8;
    settings.collisionQueryRange = 12 * radius;
    settings.pathOptimizationRange = 30 * radius;
    settings.updateFlags = DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OPTIMIZE_VIS | DT_CROWD_OPTIMIZE_TOPO | DT_CROWD_OBSTACLE_AVOIDANCE;
    for (std::ptrdiff_t agent = 0; agent < count; ++agent) {
        if (peer->crowd->addAgent(&points[3 * agent], &settings) != agent) {
            return false;
        }
    }
    return true;
}

extern "C" void detour_crowd_send(Peer* peer, int agent, const float* goal) {
    dtPolyRef polygon = 0;
    float nearest[3] = {};
    peer->query->findNearestPoly(goal, peer->crowd->getQueryHalfExtents(), &peer->filter, &polygon, nearest);
    peer->crowd->requestMoveTarget(agent, polygon, nearest);
}

// Moves the crowd on, and writes where each agent is to `points`.
extern "C" void detour_crowd_tick(Peer* peer, float seconds, float* points) {
    peer->crowd->update(seconds, nullptr);
    for (int agent = 0; agent < peer->crowd->getAgentCount(); ++agent) {
        dtVcopy(&points[std::ptrdiff_t{3} * agent], peer->crowd->getAgent(agent)->npos);
    }
}

extern "C" void detour_free(Peer* peer) { delete peer; }
