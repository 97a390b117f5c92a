// As much of GLSL in CUDA as instructions.py needs to compile step.comp.

typedef unsigned uint;

template <class T> struct Vec2 { T x, y; };
template <class T> struct Vec3 {
    T x, y, z;
    Vec3() = default;
    __device__ Vec3(T x, T y, T z) : x(x), y(y), z(z) {}
    __device__ Vec3(Vec2<T> start, T z) : x(start.x), y(start.y), z(z) {}
};
template <class T> struct alignas(16) Vec4 {
    T x, y, z, w;
    Vec4() = default;
    __device__ explicit Vec4(T all) : x(all), y(all), z(all), w(all) {}
    __device__ Vec4(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}
    __device__ T& operator[](int index) { return (&x)[index]; }
    __device__ Vec2<T> xy() const { return {x, y}; }
    __device__ Vec2<T> zw() const { return {z, w}; }
};
using ivec2 = Vec2<int>;
using uvec2 = Vec2<uint>;
using ivec3 = Vec3<int>;
using ivec4 = Vec4<int>;
using uvec4 = Vec4<uint>;

#define OPERATOR(OP) \
    __device__ ivec2 operator OP(ivec2 a, ivec2 b) { return {a.x OP b.x, a.y OP b.y}; } \
    __device__ ivec2 operator OP(ivec2 a, int b) { return a OP ivec2(b, b); } \
    __device__ ivec2 operator OP(int a, ivec2 b) { return ivec2(a, a) OP b; } \
    __device__ ivec3 operator OP(ivec3 a, ivec3 b) { return {a.x OP b.x, a.y OP b.y, a.z OP b.z}; } \
    __device__ uvec4 operator OP(uvec4 a, uvec4 b) { \
        return {a.x OP b.x, a.y OP b.y, a.z OP b.z, a.w OP b.w}; } \
    __device__ uvec4 operator OP(uvec4 a, uint b) { return a OP uvec4(b); } \
    template <class T> __device__ void operator OP##=(uvec4& a, T b) { a = a OP b; }
OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(&) OPERATOR(|) OPERATOR(^) OPERATOR(>>) OPERATOR(<<)

typedef cudaTextureObject_t usampler2DArray;
typedef cudaSurfaceObject_t uimage2DArray;

__device__ uvec4 texelFetch(usampler2DArray texture, ivec3 at, int) {
    uint4 texel = tex2DLayered<uint4>(texture, at.x, at.y, at.z);
    return {texel.x, texel.y, texel.z, texel.w};
}

__device__ void imageStore(uimage2DArray image, ivec3 at, uvec4 texel) {
    surf2DLayeredwrite(make_uint4(texel.x, texel.y, texel.z, texel.w), image, 16 * at.x, at.y, at.z);
}

__device__ int clamp(int value, int least, int most) { return min(max(value, least), most); }

#define max(a, b) ((a) > (b) ? (a) : (b))  // CUDA's cannot give an array's size.
#define atomicOr(word, bits) atomicOr(&(word), bits)
#define barrier __syncthreads
#define gl_LocalInvocationIndex threadIdx.x
#define gl_WorkGroupID blockIdx
#define gl_NumWorkGroups gridDim
